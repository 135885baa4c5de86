#include "probe/connection.h"

#include <pthread.h>
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <utility>

#include "probe/redirection.h"

namespace tracelode::probe {

constinit Settings settings;
constinit thread_local ThreadState thread_state;
constinit ProcessState process_state = {};
constinit std::atomic<bool> skips_frees = false;

namespace {

using Phase = ProcessState::Phase;

void ReadSettings() {
  settings.is_read = true;
  const char* text = std::getenv(kSettingsVariable);
  if (text == nullptr) return;
  for (; *text != 0 && *text != ':'; ++text) {
    if (*text >= '0' && *text <= '9') settings.interval = settings.interval * 10 + (*text - '0');
    settings.records_heap |= *text == kHeapLetter;
    settings.records_vm |= *text == kVmLetter;
    settings.expects_sandbox |= *text == kSandboxLetter;
  }
  if (*text == ':')
    std::strncpy(settings.socket_path.data(), text + 1, settings.socket_path.size() - 1);
}

void TurnOff() {
  process_state.phase = Phase::kOff;
  skips_frees = true;
}

// A child that fork() did not make may be inside a sandbox by now, which ends it for making a
// socket.
void ConnectProcess(bool is_just_forked) {
  const bool is_forked = settings.ring_number > 0;
  // This takes the dynamic linker's lock, which a thread that is waiting for us may hold.
  const uint32_t allocator = is_forked ? settings.allocator : DescribeAllocator();
  // First, or a fork at this moment would leave its child waiting for ever.
  const bool is_wiped = is_forked || SystemCall(SYS_madvise, &process_state, sizeof(process_state),
                                                MADV_WIPEONFORK) == 0;
  if (Phase expected = Phase::kNew;
      !process_state.phase.compare_exchange_strong(expected, Phase::kConnecting)) {
    while (process_state.phase == Phase::kConnecting) SystemCall(SYS_sched_yield);
    return;
  }

  if (!settings.is_read) ReadSettings();
  settings.allocator = allocator;
  // It may be a browser that a script has started.
  settings.expects_sandbox |= (allocator & kHidesOwnCalls) != 0;
  ++settings.ring_number;
  const bool is_safe = is_wiped && (!is_forked || is_just_forked || !settings.expects_sandbox);
  const RingOptions options = {settings.interval, allocator, is_forked, settings.expects_sandbox};
  if (!is_safe || settings.socket_path[0] == 0 ||
      !process_state.ring.Connect(settings.socket_path.data(), options)) {
    if (settings.ancestor != nullptr) ++settings.ancestor->unconnected_children;
    settings.socket_path[0] = 0;
    return TurnOff();
  }
  if (settings.ancestor != nullptr) SystemCall(SYS_munmap, settings.ancestor, kPageSize);
  settings.ancestor = process_state.ring.header();
  skips_frees = settings.interval > 0 || !settings.records_heap;
  process_state.phase = Phase::kRecording;
}

// Not on the first call: by then the process may have forbidden itself to make sockets.
[[gnu::constructor]] void Start() {
  ConnectNow();
  if (process_state.phase != Phase::kRecording) return;
  pthread_atfork(nullptr, nullptr, ConnectNow);
  if (settings.records_heap && !RedirectAllocator())
    ++process_state.ring.header()->bypassing_libraries;
}

}  // namespace

[[gnu::noinline]] void ConnectNow() {
  const bool was_busy = std::exchange(thread_state.is_busy, true);
  if (process_state.phase == Phase::kNew) ConnectProcess(/*is_just_forked=*/true);
  PrepareThread();
  thread_state.is_busy = was_busy;
}

[[gnu::noinline]] bool PrepareThread() {
  // The dynamic linker may allocate before the C library has its environment.
  if (!settings.is_read && environ == nullptr) return false;
  if (process_state.phase < Phase::kRecording) ConnectProcess(/*is_just_forked=*/false);
  if (process_state.phase == Phase::kRecording && process_state.ring.is_closed()) TurnOff();
  if (process_state.phase != Phase::kRecording) {
    thread_state.budget = UINT64_MAX;
    return false;
  }
  thread_state.ring_number = settings.ring_number;
  thread_state.tid = static_cast<uint32_t>(SystemCall(SYS_gettid));
  thread_state.gaps.Seed(MonotonicTime() ^ uint64_t{thread_state.tid} << 40);
  DrawBudget();
  return true;
}

bool IsReadyForVmCall() {
  if (settings.is_read && !settings.records_vm) return false;
  if (IsConnected()) return true;
  if (std::exchange(thread_state.is_busy, true)) return false;
  const bool is_ready = PrepareThread();
  thread_state.is_busy = false;
  return is_ready && settings.records_vm;
}

void DrawBudget() {
  if (!settings.records_heap) {
    thread_state.budget = UINT64_MAX;
  } else {
    thread_state.budget = settings.interval == 0 ? 0 : thread_state.gaps.Next(settings.interval);
  }
}

std::optional<uint64_t> SendOwnStack(const CallSite& caller) {
  return process_state.stacks.Send(caller, thread_state.stack, process_state.ring);
}

void WriteSlot(SlotKind kind, uint64_t second, uint64_t third, uint64_t fourth) {
  const uint64_t position = process_state.ring.Reserve(1);
  if (position == RingWriter::kNoRoom) return;
  process_state.ring.Fill(position, kind, thread_state.tid,
                          {thread_state.clock.Now(), second, third, fourth});
}

}  // namespace tracelode::probe
