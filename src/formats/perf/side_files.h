#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/io/inputs.h"
#include "formats/perf/session.h"

namespace tracelode::perf {

// Whether a file is, by its name, a jitdump, a perf map or a marker file.
bool IsSideFileName(std::string_view path);

// Reads the files that runtimes wrote beside a perf.data file, when its records point to them.
class SideFiles : public SessionObserver {
 public:
  // `given` are the ones that the user named, which go before any others.
  SideFiles(const Input& recording, std::vector<Input> given, ProblemList& problems);

  // `origin` is the recording's first time. Unless its clock is monotonic, as the files' is, they
  // cannot be placed on it.
  void Begin(Session& session, uint64_t origin, bool is_monotonic);
  // `time` is the recording's last.
  void End(TimeNs time);
  void OnRuntimeMapping(TimeNs time, const std::shared_ptr<ProcessState>& process,
                        const MappingRecord& mapping) override;

 private:
  std::optional<Input> Find(const std::string& path);
  void ReadJitdump(const Input& file, TimeNs announced, ProcessState& process);
  void ForEachLine(const Input& file, const std::function<void(std::string_view)>& visit);
  void ReadPerfMap(const Input& file, ProcessState& process);
  void ReadMarkers(const Input& file, const ProcessState& process);

  std::string folder_;
  std::vector<Input> given_;
  std::set<std::string> asked_;
  ProblemList& problems_;
  Session* session_ = nullptr;
  uint64_t origin_ = 0;
  bool is_monotonic_ = false;
  std::set<std::pair<ProcessIndex, std::string>> seen_;
  std::vector<std::pair<TimeNs, std::string>> first_reports_;  // Of each jitdump, by its name.
  // 'perf inject' may have saved their names.
  std::vector<std::pair<std::string, std::shared_ptr<LiveCodeResolver>>> missing_dumps_;
};

}  // namespace tracelode::perf
