#include "probe/heap_events.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/un.h>

#include <cstdlib>
#include <cstring>

#include "probe/next_allocator.h"

namespace tracelode::probe {

constinit thread_local ThreadState thread_state;
constinit ProcessState process_state = {};
constinit std::atomic<bool> skips_frees = false;

namespace {

using Phase = ProcessState::Phase;

// A child inherits these. They are copied, since programs change their environment.
struct Settings {
  bool is_read = false;
  uint64_t interval = 0;
  std::array<char, sizeof(sockaddr_un::sun_path)> socket_path{};
  uint64_t ring_number = 0;        // Counts the forks that led to this process.
  RingHeader* ancestor = nullptr;  // That of the latest process that had a ring.
};

constinit Settings settings;

void ReadSettings() {
  settings.is_read = true;
  const char* text = std::getenv(kSettingsVariable);
  if (text == nullptr) return;
  for (; *text >= '0' && *text <= '9'; ++text)
    settings.interval = settings.interval * 10 + (*text - '0');
  if (*text == ':')
    std::strncpy(settings.socket_path.data(), text + 1, settings.socket_path.size() - 1);
}

void TurnOff() {
  process_state.phase = Phase::kOff;
  skips_frees = true;
}

void ConnectProcess() {
  const bool is_forked = settings.ring_number > 0;
  // This takes the dynamic linker's lock, which a thread that is waiting for us may hold.
  const bool has_own_malloc = !is_forked && IsDefinedEarlier("malloc");
  // First, or a fork at this moment would leave its child waiting for ever.
  const bool is_wiped = is_forked || SystemCall(SYS_madvise, &process_state, sizeof(process_state),
                                                MADV_WIPEONFORK) == 0;
  if (Phase expected = Phase::kNew;
      !process_state.phase.compare_exchange_strong(expected, Phase::kConnecting)) {
    while (process_state.phase == Phase::kConnecting) SystemCall(SYS_sched_yield);
    return;
  }

  if (!settings.is_read) ReadSettings();
  ++settings.ring_number;
  const bool is_connected =
      is_wiped && settings.socket_path[0] != 0 &&
      process_state.ring.Connect(settings.socket_path.data(), settings.interval, has_own_malloc,
                                 is_forked);
  if (settings.ancestor != nullptr && !is_connected) ++settings.ancestor->unconnected_children;
  if (!is_connected || has_own_malloc) {
    settings.socket_path[0] = 0;
    return TurnOff();
  }
  if (settings.ancestor != nullptr) SystemCall(SYS_munmap, settings.ancestor, kPageSize);
  settings.ancestor = process_state.ring.header();
  skips_frees = settings.interval > 0;
  process_state.phase = Phase::kRecording;
}

void DrawBudget() {
  thread_state.budget = settings.interval == 0 ? 0 : thread_state.gaps.Next(settings.interval);
}

[[gnu::noinline]] bool PrepareThread() {
  // The dynamic linker may allocate before the C library has its environment.
  if (!settings.is_read && environ == nullptr) return false;
  if (process_state.phase < Phase::kRecording) ConnectProcess();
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

// Fills all its slots, whatever the second walk finds.
class FrameSlots final : public FrameSink {
 public:
  FrameSlots(uint64_t position, uint64_t count) : position_(position), end_(position + count) {}

  void Add(uint64_t address) override {
    words_[filled_++] = address;
    if (filled_ < words_.size()) return;
    filled_ = 0;
    if (position_ < end_) process_state.ring.Fill(position_++, SlotKind::kFrames, 0, words_);
  }

  void Finish() {
    while (position_ < end_) Add(0);
  }

 private:
  uint64_t position_;
  uint64_t end_;
  std::array<uint64_t, kFramesPerSlot> words_{};
  size_t filled_ = 0;
};

[[gnu::noinline]] bool SendStack(const CallSite& caller, const WalkResult& stack) {
  const uint64_t slot_count = (stack.depth + kFramesPerSlot - 1) / kFramesPerSlot;
  const uint64_t position = process_state.ring.Reserve(1 + slot_count);
  if (position == RingWriter::kNoRoom) return false;
  FrameSlots slots(position + 1, slot_count);
  thread_state.stack.Walk(caller, &slots);
  slots.Finish();
  // Last, so that the recorder finds all of the stack or nothing.
  process_state.ring.Fill(position, SlotKind::kStack, 0,
                          {thread_state.clock.Now(), stack.key, stack.depth, stack.is_whole});
  return true;
}

// Not on the first allocation: by then the process may have forbidden itself to make sockets.
void ConnectNow() {
  const HeapCall call;
}

[[gnu::constructor]] void Start() {
  ConnectNow();
  if (process_state.phase == Phase::kRecording) pthread_atfork(nullptr, nullptr, ConnectNow);
}

}  // namespace

bool HeapCall::IsReady() {
  const bool is_usual = process_state.phase.load(std::memory_order_acquire) == Phase::kRecording &&
                        thread_state.ring_number == settings.ring_number &&
                        !process_state.ring.is_closed();
  return is_usual || PrepareThread();
}

void HeapCall::BeginFree(const void* block) {
  freed_ = reinterpret_cast<uint64_t>(block);
  if (!is_recording_ || block == nullptr) return;
  if (settings.interval > 0 && !process_state.sampled.Remove(freed_)) return;
  free_position_ = process_state.ring.Reserve(1);
  free_time_ = thread_state.clock.Now();
}

void HeapCall::EndFree(bool has_happened) {
  if (free_position_ == RingWriter::kNoRoom) return;
  if (!has_happened && settings.interval > 0) process_state.sampled.Add(freed_);
  process_state.ring.Fill(free_position_, has_happened ? SlotKind::kFree : SlotKind::kNothing,
                          thread_state.tid, {free_time_, freed_});
  free_position_ = RingWriter::kNoRoom;
}

void HeapCall::Allocated(const void* block, size_t size, const CallSite& caller) const {
  // A thread's first budget is drawn only during its first call.
  if (!is_recording_ || SkipsAllocation(size)) return;
  DrawBudget();
  if (block == nullptr) return;

  const WalkResult stack = thread_state.stack.Walk(caller);
  std::atomic<uint64_t>& sent =
      process_state.sent_stacks[stack.key % process_state.sent_stacks.size()];
  if (sent.load(std::memory_order_acquire) != stack.key) {
    if (!SendStack(caller, stack)) return;
    sent.store(stack.key, std::memory_order_release);
  }

  const uint64_t position = process_state.ring.Reserve(1);
  if (position == RingWriter::kNoRoom) return;
  const auto address = reinterpret_cast<uint64_t>(block);
  if (settings.interval > 0) process_state.sampled.Add(address);
  process_state.ring.Fill(position, SlotKind::kAllocation, thread_state.tid,
                          {thread_state.clock.Now(), address, size, stack.key});
}

}  // namespace tracelode::probe
