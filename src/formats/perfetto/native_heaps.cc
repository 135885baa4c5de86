#include "formats/perfetto/native_heaps.h"

#include <algorithm>
#include <utility>

#include "base/text/text.h"
#include "formats/common/snapshot_import.h"

namespace tracelode::perfetto {
namespace {

constexpr ProblemKind kPartialSnapshots = {
    "partial_heap_snapshots", "Chromium heap snapshots that lack some of their packets",
    "They were left out, so the previous snapshot is used in their place. Record with a larger "
    "--heap=BYTES, or give the trace a larger buffer."};

// The program's name may be a piece of a command line, with a path in it.
std::string NameToShow(const SampledModule& module) {
  const bool is_file_name =
      !module.name.empty() && module.name.find_first_of(" =") == std::string::npos;
  return is_file_name ? module.name : "chrome";
}

// On Linux, Chromium follows frame pointers. The system's libraries may keep none, and there it
// scans the stack, and takes what earlier calls have left for callers. Returns how many of the
// outermost calls may be such. Where Chromium is itself made of libraries, none can be told.
size_t CountScannedCalls(const std::vector<SampledStack::Call>& calls) {
  if (calls.empty() || !calls.back().module) return 0;
  const SampledModule& program = *calls.back().module;
  if (AsciiLower(program.name).ends_with(".pdb") || program.name.find(".so") != std::string::npos)
    return 0;
  for (size_t depth = calls.size(); depth-- > 0;) {
    if (calls[depth].module && calls[depth].module->debug_id != program.debug_id) return depth;
  }
  return 0;
}

}  // namespace

void NativeHeaps::Add(const NativeSnapshot& snapshot, const SamplerFrames& sampler,
                      const std::function<ThreadIndex(OsId)>& thread_of, ProblemList& problems) {
  if (!snapshot.is_whole) return problems.Add(kPartialSnapshots, 1, trace_.ProcessLabel(process_));
  if (interval_ == 0) {
    interval_ =
        std::min_element(snapshot.samples.begin(), snapshot.samples.end(),
                         [](const HeapSample& a, const HeapSample& b) { return a.bytes < b.bytes; })
            ->bytes;
  }

  // An allocator that has no live sample is not mentioned.
  std::map<HeapIndex, std::vector<HeapTracker::LiveBlock>> blocks;
  for (const auto& [name, heap] : heaps_) blocks[heap];
  for (const HeapSample& sample : snapshot.samples) {
    HeapIndex& heap = heaps_[*sample.allocator];
    if (!heap.valid()) {
      heap = tracker_.SnapshotHeap({process_, trace_.strings.Intern(*sample.allocator),
                                    HeapKind::kSnapshots, HeapSampling::kScaled, interval_});
    }
    const AllocationSite site = {heap, thread_of(sample.tid),
                                 StackOf(sample, sampler, snapshot.time)};
    blocks[heap].push_back({trace_.heap.sites.Intern(site), sample.bytes});
  }
  for (const auto& [heap, live] : blocks) tracker_.AddSnapshot(snapshot.time, heap, live);
  previous_time_ = snapshot.time;
}

// A stack is named when it first appears, which is soonest after its code ran.
StackIndex NativeHeaps::StackOf(const HeapSample& sample, const SamplerFrames& sampler,
                                TimeNs time) {
  SampledStack* const stack = sample.stack.get();
  if (stack == nullptr) return trace_.TruncatedStack();
  if (stack->named.valid()) return stack->named;
  const size_t scanned = CountScannedCalls(stack->calls);
  const size_t end = stack->calls.size() - sampler.CountIn(sample);
  // Chromium never withdraws a stack, so a long recording would keep the calls of them all.
  const std::vector<SampledStack::Call> calls = std::exchange(stack->calls, {});
  if (scanned > 0) stack->named = trace_.TruncatedStack();
  for (size_t depth = scanned; depth < end; ++depth)
    stack->named = trace_.stacks.Extend(stack->named, FrameOf(calls[depth], time));
  return stack->named;
}

FrameIndex NativeHeaps::FrameOf(const SampledStack::Call& call, TimeNs time) {
  const ModuleLoad* load = call.module ? &LoadOf(*call.module) : nullptr;
  if (names_ && (load == nullptr || load->base != 0)) {
    const uint64_t address = call.offset + (load == nullptr ? 0 : load->base) - 1;
    // The block was allocated at some time since the snapshot before.
    const FrameIndex frame =
        names_->NameDuring(address, {previous_time_.value_or(time), time + 1}, trace_);
    if (frame.valid()) return frame;
  }
  return trace_.frames.Intern(load == nullptr ? Frame::Address(call.offset)
                                              : Frame::Native(load->module, call.offset, true));
}

const ModuleLoad& NativeHeaps::LoadOf(const SampledModule& module) {
  const auto [load, is_new] = loads_.try_emplace({module.debug_id, module.name});
  if (!is_new) return load->second;
  // On Windows the name is that of the PDB.
  const bool is_pdb = AsciiLower(module.name).ends_with(".pdb");
  const StringIndex name = trace_.strings.Intern(is_pdb ? module.name : NameToShow(module));
  return load->second = FindOrAddLoad(trace_, process_,
                                      {.path = name,
                                       .debug_file = is_pdb ? name : StringIndex(),
                                       .debug_id = trace_.strings.Intern(module.debug_id)},
                                      /*base=*/0);
}

}  // namespace tracelode::perfetto
