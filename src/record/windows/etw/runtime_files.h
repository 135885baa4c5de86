#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/etl/supplements.h"
#include "record/request.h"

namespace tracelode::record {

// What runtimes tell beside ETW: Node's marks, and the JavaScript heaps of Node and Chromium. It
// waits in the scratch folder until the .etl files have said which thread each isolate is.
class RuntimeFilesForEtw {
 public:
  RuntimeFilesForEtw(std::string folder, std::optional<uint64_t> heap_interval)
      : folder_(std::move(folder)), heap_interval_(heap_interval) {}

  void SaveChromiumProfile(const std::string& tag, uint64_t isolate, uint64_t timestamp,
                           std::string_view profile);
  // The pids of the Node processes that sample their heap and have given no last reading.
  std::vector<OsId> NodesOwingReadings() const;

  // For reading the .etl files, which this must outlive.
  etl::Supplements MakeSupplements();
  // Into the trace of those files.
  void Import(Trace& trace);

 private:
  struct SavedProfile {
    std::string tag;
    uint64_t isolate = 0;
    uint64_t timestamp = 0;
    std::string path;
  };

  ThreadIndex FindNodeThread(const Trace& trace, std::string_view task, TimeNs time) const;
  void ImportNodeMarks(Trace& trace) const;
  void ImportHeaps(Trace& trace) const;

  std::string folder_;
  std::optional<uint64_t> heap_interval_;
  std::vector<SavedProfile> chromium_profiles_;
  std::map<std::string, ThreadIndex> tagged_threads_;
};

}  // namespace tracelode::record
