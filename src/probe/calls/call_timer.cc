#include "probe/calls/call_timer.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>

#include <cstdlib>
#include <utility>

#include "probe/next_function.h"
#include "probe/own_stack.h"
#include "probe/system.h"

namespace tracelode::probe {

constinit std::atomic<bool> is_timing = false;
constinit std::array<std::atomic<void*>, kTimedFunctions.size()> next_functions = {};

namespace {

struct CallRing {
  CallRingHeader* header = nullptr;
  uint64_t word_count = 0;

  size_t size() const { return sizeof(CallRingHeader) + word_count * sizeof(uint64_t); }
  std::atomic<uint64_t>& operator[](uint64_t position) const {
    return reinterpret_cast<std::atomic<uint64_t>*>(header + 1)[position & (word_count - 1)];
  }
};

struct TimedThread {
  OwnStack stack;
  uint64_t waits_paid_until = 0;  // In cycles.
  bool is_reporting = false;
};

constinit CallRing call_ring;
constinit thread_local TimedThread timed_thread;

// Fills one entry.
class EntryWriter final : public FrameSink {
 public:
  explicit EntryWriter(uint64_t depth)
      : start_(call_ring.header->reserved.fetch_add(kCallFramesOffset + depth)), depth_(depth) {}

  void Add(uint64_t address) override {
    if (added_ < depth_) Put(kCallFramesOffset + added_++, address);
  }

  void Finish(const CallRecord& record) {
    size_t offset = kCallRecordOffset;
    for (const uint64_t word : std::bit_cast<std::array<uint64_t, kCallRecordWords>>(record))
      Put(offset++, word);
    call_ring[start_ + 1].store(checksum_, std::memory_order_relaxed);
    call_ring[start_].store(CallStampOf(start_), std::memory_order_release);
  }

 private:
  void Put(uint64_t offset, uint64_t word) {
    call_ring[start_ + offset].store(word, std::memory_order_relaxed);
    checksum_ = AddToChecksum(checksum_, word);
  }

  uint64_t start_;
  uint64_t depth_;
  uint64_t added_ = 0;
  uint64_t checksum_ = CallStampOf(start_);
};

// Short waits are reported up to a rate at which their stacks cost the thread a few percent.
bool MayReportShortWait(uint64_t now) {
  constexpr uint64_t kCyclesForOne = kCallGridCycles / 2;
  constexpr uint64_t kBurst = 64;
  uint64_t& paid_until = timed_thread.waits_paid_until;
  if (paid_until > now + kBurst * kCyclesForOne) return false;
  paid_until = std::max(paid_until, now) + kCyclesForOne;
  return true;
}

void WriteEntry(const CallSite& caller, CallRecord record, uint64_t entry_cycles,
                uint64_t return_cycles) {
  const WalkResult stack = timed_thread.stack.Walk(caller);
  record.depth = static_cast<uint16_t>(stack.depth);
  record.is_whole = stack.is_whole ? 1 : 0;
  EntryWriter entry(stack.depth);
  timed_thread.stack.Walk(caller, &entry);

  int cpu = 0;
  uint64_t now = 0;
  do {
    cpu = sched_getcpu();
    record.time = MonotonicTime();
    now = __builtin_ia32_rdtsc();
  } while (cpu != sched_getcpu());
  record.cpu = static_cast<uint16_t>(cpu);
  record.cycles_since_entry = now - entry_cycles;
  record.cycles_since_return = now - return_cycles;
  entry.Finish(record);
}

// The recorder may have ended, and its pid be another program's.
bool IsCallRing(const char* path) {
  std::array<char, kCallRingLink.size() + 1> link{};
  return SystemCall(SYS_readlink, path, link.data(), link.size()) == kCallRingLink.size() &&
         link.data() == kCallRingLink;
}

void MapCallRing() {
  const char* path = std::getenv(kCallRingVariable);
  if (path == nullptr || !IsCallRing(path)) return;
  const int64_t file = SystemCall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
  if (file < 0) return;
  const int64_t size = SystemCall(SYS_lseek, file, 0, SEEK_END);
  const int64_t start = SystemCall(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  SystemCall(SYS_close, file);
  if (start < 0) return;
  call_ring = {reinterpret_cast<CallRingHeader*>(start),
               (size - sizeof(CallRingHeader)) / sizeof(uint64_t)};
  is_timing = true;
}

// All at once, since dlsym() is not safe in a signal handler, and clears dlerror().
[[gnu::constructor]] void StartTiming() {
  for (size_t function = 0; function < next_functions.size(); ++function) {
    if (next_functions[function] == nullptr) FindNextFunction(static_cast<uint16_t>(function));
  }
  MapCallRing();
}

}  // namespace

[[gnu::noinline]] void* FindNextFunction(uint16_t function) {
  const std::string_view name = kTimedFunctions[function];
  void* next = FindNext(name.data());
  // Before glibc 2.36, RTLD_NEXT finds a function's oldest version.
  constexpr auto kNewerVersions = std::to_array<std::pair<std::string_view, const char*>>(
      {{"pthread_cond_", "GLIBC_2.3.2"}, {"posix_spawn", "GLIBC_2.15"}, {"realpath", "GLIBC_2.3"}});
  for (const auto& [prefix, version] : kNewerVersions) {
    if (name.starts_with(prefix) && name != "pthread_cond_clockwait" &&
        next == dlvsym(RTLD_NEXT, name.data(), "GLIBC_2.2.5")) {
      next = dlvsym(RTLD_NEXT, name.data(), version);
    }
  }
  return next_functions[function] = next;
}

[[gnu::noinline]] void ReportCall(uint16_t function, uint64_t entry_cycles,
                                  uint64_t return_cycles) {
  const CallSite caller = Caller();
  if (call_ring.header->is_closed.load(std::memory_order_relaxed) != 0) is_timing = false;
  const bool passed_grid = (entry_cycles ^ return_cycles) >= kCallGridCycles;
  if (!is_timing || !(passed_grid || MayReportShortWait(return_cycles))) return;
  // A signal handler, or another preloaded library's clock, may make a timed call meanwhile.
  if (std::exchange(timed_thread.is_reporting, true)) return;
  if (timed_thread.stack.HasRoomToWalk(caller)) {
    const int errno_before = errno;
    WriteEntry(caller,
               {.function_address = AsWord(next_functions[function].load()),
                .function = function,
                .passed_grid = passed_grid},
               entry_cycles, return_cycles);
    errno = errno_before;
  }
  timed_thread.is_reporting = false;
}

void StopTiming() {
  is_timing = false;
  if (call_ring.header == nullptr) return;
  // Other threads may still be writing, so private memory takes the ring's place.
  SystemCall(SYS_mmap, call_ring.header, call_ring.size(), PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
}

}  // namespace tracelode::probe
