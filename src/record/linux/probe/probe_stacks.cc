#include "record/linux/probe/probe_stacks.h"

namespace tracelode::record {
namespace {

constexpr ProblemKind kCutHeapStacks = {
    "truncated_heap_stacks", "Recorded allocations whose stack could not be followed to its start",
    "They begin with [truncated]. The probe follows 512 frames, and needs unwind tables or frame "
    "pointers."};
constexpr ProblemKind kUnnamedHeapFrames = {
    "unnamed_heap_frames",
    "Recorded allocations with generated code whose name did not arrive in time",
    "Those frames show as addresses. The runtime must write a perf map, or flush its jitdump."};

}  // namespace

ProbeStacks::ProbeStacks(Trace& trace, perf::Session& session,
                         std::shared_ptr<perf::ProcessState> process)
    : trace_(trace),
      session_(session),
      process_(std::move(process)),
      main_thread_(session.tasks().Thread(process_->pid, process_->pid).index) {}

void ProbeStacks::Take(const ProbeRing& ring, const ProbeSlot& head) {
  const auto [time, key, depth, is_whole] = head.words;
  if (stacks_.contains(key)) return;
  addresses_.clear();
  ProbeSlot slot;
  for (uint64_t ahead = 1; addresses_.size() < depth; ++ahead) {
    if (depth > probe::kMostFrames || !ring.Peek(ahead, slot) ||
        slot.kind != probe::SlotKind::kMore) {
      return;
    }
    addresses_.insert(addresses_.end(), slot.words.begin(), slot.words.end());
  }
  addresses_.resize(depth);
  stacks_[key].raw = session_.stacks().FromReturnAddresses(0, *process_, addresses_, is_whole != 0);
}

void ProbeStacks::LookUpAgain() {
  for (auto known = stacks_.begin(); known != stacks_.end(); ++known) {
    const std::shared_ptr<perf::PendingStack> before = known->second.raw;
    addresses_.clear();
    for (const perf::PendingStack::Entry& entry : before->entries)
      addresses_.push_back(entry.address);
    known.value() = {
        session_.stacks().FromReturnAddresses(0, *process_, addresses_, !before->is_truncated)};
  }
}

std::shared_ptr<perf::PendingStack> ProbeStacks::PendingStackOf(uint64_t key) const {
  const auto known = stacks_.find(key);
  return known == stacks_.end() ? nullptr : known->second.raw;
}

SiteIndex ProbeStacks::SiteOf(TimeNs time, uint64_t key, HeapIndex heap, ThreadIndex thread) {
  KnownStack& known = stacks_[key];
  if (time >= known.named_until) {
    if (!known.raw) known.raw = std::make_shared<perf::PendingStack>();
    perf::PendingStack& raw = *known.raw;
    raw.time = time;
    session_.events().Name(raw);
    known.named_until = raw.NamedUntil();
    known.is_truncated = raw.is_truncated || raw.entries.empty();
    known.has_unnamed_code = raw.has_unnamed_code || raw.has_ambiguous_code;
    known.thread = {};
  }
  if (known.thread != thread || known.heap != heap) {
    known.thread = thread;
    known.heap = heap;
    known.site = trace_.heap.sites.Intern({heap, thread, known.raw->named});
  }
  truncated_ += known.is_truncated ? 1 : 0;
  unnamed_ += known.has_unnamed_code ? 1 : 0;
  return known.site;
}

// In a PID namespace the ids are not the recorder's. Such a thread gets a row of its own, since its
// calls must not be paired with another's.
ThreadIndex ProbeStacks::ThreadOf(uint32_t tid) {
  constexpr size_t kMostForeignThreads = 1000;
  if (latest_thread_.first != tid || !latest_thread_.second.valid()) {
    const perf::ThreadState* thread = session_.tasks().FindThread(tid);
    if (thread != nullptr && thread->process == process_) {
      latest_thread_ = {tid, thread->index};
    } else if (foreign_threads_.contains(tid) || foreign_threads_.size() < kMostForeignThreads) {
      ThreadIndex& index = foreign_threads_[tid];
      if (!index.valid()) index = trace_.threads.Add({.tid = tid, .process = process_->index});
      latest_thread_ = {tid, index};
    } else {
      latest_thread_ = {tid, main_thread_};
    }
  }
  return latest_thread_.second;
}

void ProbeStacks::ReportProblems(ProblemList& problems) {
  if (truncated_ + unnamed_ == 0) return;
  const std::string place = trace_.ProcessLabel(process_->index);
  problems.Add(kCutHeapStacks, std::exchange(truncated_, 0), place);
  problems.Add(kUnnamedHeapFrames, std::exchange(unnamed_, 0), place);
}

}  // namespace tracelode::record
