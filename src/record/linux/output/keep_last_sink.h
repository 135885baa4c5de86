#pragma once

#include "record/linux/output/keep_last_buffer.h"
#include "record/linux/output/sink.h"
#include "record/linux/output/trace_file.h"
#include "record/request.h"

namespace tracelode::record {

// For --keep-last: holds the latest events in memory, and writes only drafts until the end.
class KeepLastSink : public Sink {
 public:
  KeepLastSink(const RecordRequest& request, Trace& trace, TraceFile& file);

  void BeginCpuStacks(const StackTree& stacks) override { cpu_stacks_ = &stacks; }
  void Take(const LateChanges& changes, bool has_stopped) override;
  Trace& Complete() override;

 private:
  // No more events may come.
  Trace MakeKeptTrace();

  Trace& trace_;
  TraceFile& file_;
  KeepLastBuffer recent_;
  const StackTree* cpu_stacks_ = nullptr;
  Trace kept_;
};

}  // namespace tracelode::record
