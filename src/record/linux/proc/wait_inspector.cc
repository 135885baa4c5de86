#include "record/linux/proc/wait_inspector.h"

#include <algorithm>

#include "base/containers/search.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "record/linux/os/clock.h"
#include "record/linux/proc/proc_files.h"

namespace tracelode::record {
namespace {

std::optional<uint64_t> TakeFinalAddress(std::string_view& text) {
  const size_t start = text.rfind(" 0x");
  if (start == std::string_view::npos) return std::nullopt;
  const std::optional<uint64_t> address = ParseHex(text.substr(start + 3));
  text = text.substr(0, start);
  return address;
}

}  // namespace

void WaitInspector::InspectLongWaits(TimeNs now) {
  // A browser's idle workers would cost as much as all its samples. So waits of middle length are
  // inspected only at a certain rate, the longest first.
  constexpr TimeNs kMiddleWait = 50 * kMillisecond;
  constexpr TimeNs kLongWait = 400 * kMillisecond;
  constexpr TimeNs kTimePerInspection = kSecond / 30;
  constexpr size_t kMostAtOnce = 100;  // The kernel's buffers fill meanwhile.
  if (now < next_look_) return;
  next_look_ = now + kMiddleWait * 4 / 5;
  paid_until_ = std::max(paid_until_, now - kSecond);

  std::vector<perf::ThreadState*> threads = UninspectedSince(now - kMiddleWait);
  threads.resize(std::min(threads.size(), kMostAtOnce));
  for (perf::ThreadState* thread : threads) {
    if (now - thread->wait->begin < kLongWait) {
      if (paid_until_ > now) return;
      paid_until_ += kTimePerInspection;
    }
    Inspect(*thread);
  }
}

void WaitInspector::InspectAllWaits() {
  for (perf::ThreadState* thread : UninspectedSince(kAfterTrace)) Inspect(*thread);
}

std::vector<perf::ThreadState*> WaitInspector::UninspectedSince(TimeNs time) {
  std::vector<perf::ThreadState*> threads;
  session_.tasks().ForEachThread([&](perf::ThreadState& thread) {
    const std::optional<perf::OpenWait>& wait = thread.wait;
    if (!wait || wait->stack || wait->inspected_at || wait->is_preempted) return;
    if (wait->begin <= time) threads.push_back(&thread);
  });
  SortBy(threads, [](const perf::ThreadState* thread) { return thread->wait->begin; });
  return threads;
}

void WaitInspector::Inspect(perf::ThreadState& thread) {
  const OsId pid = thread.process->pid;
  thread.wait->inspected_at = kAfterTrace;
  // It ends in the stack pointer and the instruction pointer, unless the thread is running.
  const std::string text = ReadProcFile(pid, fmt::format("task/{}/syscall", thread.tid));
  std::string_view fields = Trim(text);
  const std::optional<uint64_t> instruction = TakeFinalAddress(fields);
  const std::optional<uint64_t> top = TakeFinalAddress(fields);
  if (!instruction || !top) return;

  unwind::ThreadSnapshot snapshot = {.stack = ReadProcessMemory(pid, *top, stack_)};
  if (snapshot.stack.empty()) return;
  snapshot.registers.Set(unwind::kInstructionPointer, *instruction);
  snapshot.registers.Set(unwind::kStackPointer, *top);
  session_.AddInspection(TimeSince(origin_, ReadClock(CLOCK_MONOTONIC)), thread, snapshot);
}

}  // namespace tracelode::record
