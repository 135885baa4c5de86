#include "analysis/metrics/idle_waits.h"

#include <algorithm>
#include <span>
#include <string_view>

#include "base/text/text.h"

namespace tracelode {
namespace {

// One sample may be no more than the thread's start.
constexpr uint32_t kSamplesOfWork = 2;

// Parts of the names of the system's functions, and of the wrappers that call them.
constexpr auto kWaitsForWork = std::to_array<std::string_view>(
    {"cond_wait", "cond_timedwait", "cond_clockwait", "sem_wait", "sem_timedwait", "sem_clockwait",
     "poll", "select", "sigwait", "sigtimedwait", "futex", "syscall", "WaitForWorkViaWorkerFactory",
     "RemoveIoCompletion", "SleepConditionVariable", "WaitForMultipleObjects", "GetMessage"});
constexpr auto kWaitsForOwner = std::to_array<std::string_view>(
    {"mutex_lock", "mutex_timedlock", "mutex_clocklock", "lll_lock", "rwlock", "lock_contended",
     "pthread_join", "clockjoin", "barrier_wait", "CriticalSection", "AcquireSRWLock"});

bool HoldsAny(std::string_view name, std::span<const std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(), [&](std::string_view part) {
    return name.find(part) != std::string_view::npos;
  });
}

bool IsInSystemLibrary(const Trace& trace, const Frame& frame) {
  if (frame.type() != Frame::Type::kNative) return false;
  const std::string name = AsciiLower(trace.ModuleName(frame.module()));
  constexpr auto kLibraries =
      std::to_array<std::string_view>({"libc.so", "libc-2.", "libpthread", "ld-musl", "ntdll.",
                                       "kernelbase.", "kernel32.", "user32.", "win32u."});
  return std::any_of(kLibraries.begin(), kLibraries.end(),
                     [&](std::string_view library) { return name.starts_with(library); });
}

}  // namespace

IdleWaits::IdleWaits(const Trace& trace, const Selection& selection)
    : trace_(trace), threads_(trace.threads.size()) {
  FindHelpers(selection);
  for (const ThreadIndex thread : trace.samples.thread) {
    uint32_t& samples = threads_[thread].samples;
    samples = std::min(samples + 1, kSamplesOfWork);
  }
  for (size_t row = 0; row < trace.waits.size(); ++row) {
    Uses* uses = UsesOf(row);
    if (uses == nullptr) continue;
    const ThreadIndex thread = trace.waits.thread[row];
    if (uses->waits++ == 0) uses->first_thread = thread;
    uses->has_several_threads |= thread != uses->first_thread;
  }
}

bool IdleWaits::IsIdle(size_t row) {
  const Uses* uses = UsesOf(row);
  return uses != nullptr && (uses->waits > 1 || IsOfDormantThread(row));
}

bool IdleWaits::IsSurelyIdle(size_t row) {
  const Uses* uses = trace_.waits.stack[row].valid() ? UsesOf(row) : nullptr;
  return uses != nullptr &&
         (uses->has_several_threads || (uses->waits > 1 && IsOfDormantThread(row)));
}

bool IdleWaits::IsOfDormantThread(size_t row) const {
  const ThreadFacts& thread = threads_[trace_.waits.thread[row]];
  return thread.may_be_idle && thread.samples < kSamplesOfWork;
}

void IdleWaits::FindHelpers(const Selection& selection) {
  Table<ProcessIndex, ThreadIndex> main_threads(trace_.processes.size());
  Table<ProcessIndex, bool> is_narrowed(trace_.processes.size());
  for (const ThreadIndex index : trace_.threads.indexes()) {
    const Thread& thread = trace_.threads[index];
    // Windows has no main thread, so the first stands in.
    ThreadIndex& main = main_threads[thread.process];
    if (!main.valid() || thread.tid == trace_.processes[thread.process].pid) main = index;
    if (!selection.Includes(index)) is_narrowed[thread.process] = true;
  }
  for (const ThreadIndex index : trace_.threads.indexes()) {
    const ProcessIndex process = trace_.threads[index].process;
    threads_[index].is_main = index == main_threads[process];
    threads_[index].may_be_idle = !is_narrowed[process] && !selection.HasInterval(index);
  }
}

const IdleWaits::Place& IdleWaits::PlaceOf(StackIndex stack) {
  auto [known, is_new] = places_.try_emplace(stack);
  Place& place = known.value();
  if (!is_new) return place;

  bool waits_for_work = !stack.valid();
  bool waits_for_owner = false;
  size_t callers = 0;
  for (; stack.valid() && callers < place.callers.size(); stack = trace_.stacks.parent(stack)) {
    const FrameIndex index = trace_.stacks.last(stack);
    const Frame& frame = trace_.frames[index];
    if (trace_.KindOf(frame) == CodeKind::kKernel) continue;
    if (callers > 0 || !IsInSystemLibrary(trace_, frame)) place.callers[callers++] = index;
    for (PlaceIndex source = trace_.symbols.of_frame.GetOrDefault(index); source.valid();
         source = trace_.symbols.places[source].inlined_at) {
      const std::string_view name = trace_.strings[trace_.symbols.places[source].function];
      // The first caller counts, since a runtime may make the system call itself.
      waits_for_work |= callers <= 1 && HoldsAny(name, kWaitsForWork);
      waits_for_owner |= callers <= 2 && HoldsAny(name, kWaitsForOwner);
    }
  }
  place.waits_for_work = waits_for_work && !waits_for_owner;
  return place;
}

IdleWaits::Uses* IdleWaits::UsesOf(size_t row) {
  const WaitTable& waits = trace_.waits;
  const ThreadFacts& thread = threads_[waits.thread[row]];
  const bool is_blocked = waits.ready[row] > waits.begin[row];
  if (!thread.may_be_idle || thread.is_main || !is_blocked) return nullptr;
  const auto& [callers, waits_for_work] = PlaceOf(waits.stack[row]);
  if (!waits_for_work) return nullptr;
  const ProcessIndex process = trace_.threads[waits.thread[row]].process;
  return &uses_[{process, callers[0], callers[1], callers[2], callers[3]}];
}

}  // namespace tracelode
