#include "record/linux/output/keep_last_sink.h"

#include "record/linux/loop/cpu_stacks.h"

namespace tracelode::record {
namespace {

constexpr uint64_t kUsualKeptBytes = uint64_t{1} << 30;

}  // namespace

KeepLastSink::KeepLastSink(const RecordRequest& request, Trace& trace, TraceFile& file)
    : trace_(trace),
      file_(file),
      recent_(trace, *request.kept_time, request.max_bytes.value_or(kUsualKeptBytes)) {}

void KeepLastSink::Take(const LateChanges& changes, bool has_stopped) {
  recent_.Take(changes);
  if (!has_stopped) file_.SaveDraft([&] { return MakeKeptTrace(); });
}

Trace& KeepLastSink::Complete() {
  kept_ = MakeKeptTrace();
  file_.Save(kept_, {});
  return kept_;
}

Trace KeepLastSink::MakeKeptTrace() {
  if (cpu_stacks_ != nullptr) CopyCpuStacks(trace_, *cpu_stacks_, trace_.stacks);
  return recent_.Finish();
}

}  // namespace tracelode::record
