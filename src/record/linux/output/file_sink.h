#pragma once

#include "record/linux/output/sink.h"
#include "record/linux/output/trace_file.h"
#include "record/request.h"

namespace tracelode::record {

// Appends the events to the file, and lets go of them.
class FileSink : public Sink {
 public:
  FileSink(const RecordRequest& request, Trace& trace, TraceFile& file)
      : request_(request), trace_(trace), file_(file) {}

  void BeginCpuStacks(const StackTree& stacks) override { file_.BeginCpuStacks(stacks); }
  void Take(const LateChanges& changes, bool has_stopped) override;
  std::optional<std::string> CauseOfEnd() override;
  void ReportProblems(ProblemList& problems) const override;
  Trace& Complete() override { return trace_; }

 private:
  const RecordRequest& request_;
  Trace& trace_;
  TraceFile& file_;
  bool has_reached_limit_ = false;
};

}  // namespace tracelode::record
