#include "formats/perf/inferred_samples.h"

#include <fmt/core.h>

#include <utility>

#include "trace/code/jit_frames.h"

namespace tracelode::perf {

std::shared_ptr<PendingStack> InferredSamples::InKernelUnder(const PendingStack& call,
                                                             std::string_view function) {
  auto stack = std::make_shared<PendingStack>(PendingStack{
      .time = call.time,
      .entries = {EntryNamed(fmt::format("[kernel: {}]", function), CodeKind::kKernel)},
      .is_truncated = call.is_truncated,
      .jit_names = call.jit_names});
  stack->entries.insert(stack->entries.end(), call.entries.begin(), call.entries.end());
  return stack;
}

void InferredSamples::AddInCall(const CpuMoment& moment, std::shared_ptr<PendingStack> stack) {
  Add(moment, {.has_stack = true, .is_inferred = true}, std::move(stack));
}

void InferredSamples::AddSpare(const CpuMoment& moment, std::shared_ptr<PendingStack> stack) {
  Add(moment, {.has_stack = true}, std::move(stack));
}

void InferredSamples::AddStackless(const CpuMoment& moment, bool was_in_kernel) {
  std::shared_ptr<PendingStack>& stack = was_in_kernel ? kernel_ : unsampled_;
  if (!stack) {
    const PendingStack::Entry entry = was_in_kernel
                                          ? EntryNamed(kKernelTime, CodeKind::kKernel)
                                          : EntryNamed(kUnsampledTime, CodeKind::kUnknown);
    stack = std::make_shared<PendingStack>(PendingStack{.entries = {entry}});
  }
  ++stackless_count_;
  unsampled_count_ += was_in_kernel ? 0 : 1;
  Add(moment, {.is_inferred = true}, stack);
}

PendingStack::Entry InferredSamples::EntryNamed(std::string_view name, CodeKind kind) {
  return {.frame = InternJitFrame({.function = name, .kind = kind}, trace_), .is_in_kernel = true};
}

void InferredSamples::Add(const CpuMoment& moment, SampleFlags flags,
                          std::shared_ptr<PendingStack> stack) {
  ++count_;
  events_.Add(Sample{.time = std::max<TimeNs>(moment.time, 0),
                     .thread = moment.thread,
                     .period_ns = period_,
                     .cpu = moment.cpu,
                     .flags = flags},
              std::move(stack));
}

}  // namespace tracelode::perf
