#include "formats/gecko/gecko_stacks.h"

#include <algorithm>
#include <cstdlib>

#include "trace/engines/slices.h"

namespace tracelode::gecko {
namespace {

constexpr ProblemKind kUnmatchedSamples = {
    "gecko_samples_missing",
    "Samples with unnamed frames, because Firefox's profiler saw no script at that moment",
    "That profiler samples only main threads and workers, falls behind on a busy machine, and "
    "keeps only as much as MOZ_PROFILER_STARTUP_ENTRIES allows."};

bool HasFrameOfType(const Trace& trace, StackIndex stack, Frame::Type type) {
  for (; stack.valid(); stack = trace.stacks.parent(stack)) {
    if (trace.frames[trace.stacks.last(stack)].type() == type) return true;
  }
  return false;
}

// The nearest sample of a running thread. For code that is known to be a script's it must have one,
// and the other side will do.
const GeckoSample* SampleAt(const std::vector<GeckoSample>& samples, TimeNs time,
                            bool is_in_script) {
  constexpr TimeNs kFarthest = 5 * kMillisecond;
  const auto next =
      std::partition_point(samples.begin(), samples.end(),
                           [&](const GeckoSample& sample) { return sample.time < time; });
  const GeckoSample* near = next == samples.end() ? nullptr : &*next;
  const GeckoSample* far = next == samples.begin() ? nullptr : &*(next - 1);
  if (near == nullptr || (far != nullptr && time - far->time < near->time - time))
    std::swap(near, far);
  for (const GeckoSample* sample : {near, is_in_script ? far : nullptr}) {
    const bool fits =
        sample != nullptr && !sample->is_idle && (sample->has_script || !is_in_script);
    if (fits && std::abs(sample->time - time) <= kFarthest) return sample;
  }
  return nullptr;
}

class StackMerger {
 public:
  explicit StackMerger(Trace& trace) : trace_(trace), slices_(trace) {}

  // None if the sample's own stack is as good.
  StackIndex Merged(const Sample& own, const GeckoSample& theirs, TimeNs their_time) {
    // The two were taken a moment apart, so Gecko's innermost labels may be of another slice.
    const bool is_same_slice =
        slices_.CategoryAt(own.thread, own.time) == slices_.CategoryAt(own.thread, their_time);
    if (!theirs.has_script)
      return is_same_slice ? UnderLabels(theirs.stack, own.stack) : StackIndex();
    return WithNativeLeaf(is_same_slice ? theirs.stack : UpToScript(theirs.stack), own.stack);
  }

 private:
  const Frame& LeafOf(StackIndex stack) const { return trace_.frames[trace_.stacks.last(stack)]; }

  bool EndsInScript(StackIndex stack) const {
    const CodeKind kind = trace_.KindOf(LeafOf(stack));
    return kind == CodeKind::kJavaScript || kind == CodeKind::kWasm;
  }

  StackIndex UpToScript(StackIndex stack) const {
    while (stack.valid() && !EndsInScript(stack)) stack = trace_.stacks.parent(stack);
    return stack;
  }

  // Gecko walks no native stack, so the time of the engine's runtime would pass for the script's
  // own. Its interpreter is native code, though.
  StackIndex WithNativeLeaf(StackIndex scripts, StackIndex own) {
    if (!scripts.valid() || !own.valid() || LeafOf(own).type() != Frame::Type::kNative ||
        !EndsInScript(scripts) || LeafOf(scripts).tier() == Tier::kInterpreter)
      return scripts;
    return trace_.stacks.Extend(scripts, trace_.stacks.last(own));
  }

  StackIndex UnderLabels(StackIndex theirs, StackIndex own) {
    if (HasFrameOfType(trace_, own, Frame::Type::kTruncated)) return {};
    std::vector<FrameIndex> frames;
    for (; own.valid(); own = trace_.stacks.parent(own)) frames.push_back(trace_.stacks.last(own));
    for (; theirs.valid(); theirs = trace_.stacks.parent(theirs)) {
      if (trace_.KindOf(LeafOf(theirs)) == CodeKind::kLabel)
        frames.push_back(trace_.stacks.last(theirs));
    }
    StackIndex merged;
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame)
      merged = trace_.stacks.Extend(merged, *frame);
    return merged;
  }

  Trace& trace_;
  const Slices slices_;
};

}  // namespace

void MergeStacks(std::span<const GeckoThread* const> threads, TimeNs start, Trace& trace,
                 Merge& merge) {
  StackMerger merger(trace);
  for (size_t row = 0; row < trace.samples.size(); ++row) {
    const Sample sample = trace.samples[row];
    if (HasFrameOfType(trace, sample.stack, Frame::Type::kJit)) continue;  // A jitdump named it.
    const bool is_unnamed = HasFrameOfType(trace, sample.stack, Frame::Type::kAddress);
    const ProcessIndex process = trace.threads[sample.thread].process;
    const GeckoThread* thread = threads[sample.thread.value()];
    const GeckoSample* theirs =
        thread == nullptr ? nullptr : SampleAt(thread->samples, sample.time - start, is_unnamed);
    const StackIndex merged =
        theirs == nullptr ? StackIndex() : merger.Merged(sample, *theirs, start + theirs->time);
    if (merged.valid()) {
      merge.corrections.push_back({.event = row, .stack = merged});
      if (HasFrameOfType(trace, sample.stack, Frame::Type::kTruncated))
        merge.mended.push_back(process);
    } else if (is_unnamed) {
      merge.problems.Add(kUnmatchedSamples, 1, trace.ProcessLabel(process));
    }
  }
}

}  // namespace tracelode::gecko
