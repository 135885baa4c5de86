#pragma once

#include <optional>

#include "record/runtimes/chromium/chromium_js_heap.h"
#include "record/runtimes/chromium/chromium_page.h"
#include "record/windows/etw/runtime_files.h"

namespace tracelode::record {

// Has the launched Node or Chromium sample its JavaScript heaps, and saves the readings.
class RuntimeHeaps : private IsolateProfileSink {
 public:
  // Before the launch is started.
  RuntimeHeaps(Runtime runtime, uint64_t interval, RuntimeFilesForEtw& files, Launch& launch);

  // Call it often.
  void Advance();
  // Readings can be seconds apart. Returns once the last have come, or cannot.
  void ReadAtEnd(bool is_command_running);
  void ReportProblems(ProblemList& problems) const;

 private:
  TimeNs Now() const override;
  bool Knows(const std::string& tag) const override { return !tag.empty(); }
  void Add(const IsolateProfile& reading) override;

  Runtime runtime_;
  RuntimeFilesForEtw& files_;
  std::string folder_;
  std::optional<DevToolsPipe> pipe_;
  std::optional<DelayedPage> page_;
  std::optional<ChromiumJsHeap> chromium_;
  bool is_page_pending_ = false;
  bool has_any_profile_ = false;
  bool lacks_last_reading_ = false;
};

}  // namespace tracelode::record
