#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "formats/jitdump/jitdump_reader.h"
#include "formats/jitdump/text_logs.h"
#include "formats/perf/session.h"
#include "record/linux/loop/inner_ids.h"
#include "record/linux/loop/source.h"
#include "record/linux/loop/temporary_files.h"
#include "record/runtimes/launch.h"

namespace tracelode::record {

// Follows the jitdumps, perf maps and marker files of running processes as they grow.
class RuntimeFiles : public Source {
 public:
  // `origin` is the monotonic clock at the trace's start.
  RuntimeFiles(const Trace& trace, perf::Session& session, uint64_t origin)
      : trace_(trace), session_(session), origin_(origin), inner_ids_(session.tasks()) {}

  // `command` must outlive this.
  void ExpectCommand(const Launch& command) { command_ = &command; }
  // The files that it claims are removed as soon as they are open. Later claims see earlier ones.
  void AddClaim(FileClaim claim) { claims_.push_back(std::move(claim)); }
  // A file of lines "TASK BEGIN END NAME", to which all Node processes add.
  void FollowNodeMarks(const std::string& path);

  void OnProcessStart(const std::shared_ptr<perf::ProcessState>& process) override;
  void OnProcessEnd(const std::shared_ptr<perf::ProcessState>& process) override;
  void OnRuntimeMapping(TimeNs time, const std::shared_ptr<perf::ProcessState>& process,
                        const perf::MappingRecord& mapping) override;
  void Poll(TimeNs now, bool is_slow_poll) override;
  void ReportProblems(ProblemList& problems) override { problems.AddAll(problems_); }
  void Stop(TimeNs time) override { Poll(time, /*is_slow_poll=*/true); }
  void Finish() override;

  InnerIds& inner_ids() { return inner_ids_; }

 private:
  struct Dump {
    std::string path;
    jitdump::Reader reader;
    bool is_removed = false;
  };

  struct MarkerFile {
    OsId tid = kUnknownOsId;
    jitdump::LineFollower lines;
  };

  struct Followed {
    std::shared_ptr<perf::ProcessState> process;
    // As the process sees them, which differs in a container.
    std::string root;
    OsId own_pid = kUnknownOsId;
    TemporaryFiles temporary;

    std::set<std::pair<std::string, uint64_t>> opened;  // With their inodes.
    std::vector<Dump> dumps;
    std::vector<MarkerFile> marker_files;
    std::optional<jitdump::LineFollower> map;
    TimeNs map_known_until = kBeforeTrace;
    std::vector<std::string> removed;
  };

  Followed& Follow(const std::shared_ptr<perf::ProcessState>& process);
  void Open(const std::shared_ptr<perf::ProcessState>& process, const std::string& path);
  void Read(Followed& followed, TimeNs now);
  void ReadPerfMap(Followed& followed, TimeNs now);
  bool IsOwnPerfMap(const Followed& followed, const std::string& path) const;
  void ReadNodeMarks();
  void AddMarker(std::string_view line, const perf::ThreadState* thread);
  void ReadToEnd(Followed& followed);

  const Trace& trace_;
  perf::Session& session_;
  uint64_t origin_;
  InnerIds inner_ids_;
  const Launch* command_ = nullptr;
  std::vector<FileClaim> claims_;
  std::optional<jitdump::LineFollower> node_marks_;
  std::map<ProcessIndex, Followed> followed_;
  ProblemList problems_;
};

}  // namespace tracelode::record
