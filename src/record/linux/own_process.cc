#include "record/linux/own_process.h"

#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <cstdlib>

namespace tracelode::record {
namespace {

// Each thread and binary takes descriptors.
void RaiseFileLimit() {
  rlimit files = {};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

// The buffers last some tens of milliseconds, however many threads want the CPU. Root may go
// first, and from Linux 6.12 anyone may ask for short turns, which come sooner.
void AskToRunPromptly() {
  setpriority(PRIO_PROCESS, 0, -10);
  if (sched_getscheduler(0) != SCHED_OTHER) return;
  // The C library does not declare it.
  struct {
    uint32_t size = 48;
    uint32_t policy = SCHED_OTHER;
    uint64_t flags = 0;
    int32_t nice = getpriority(PRIO_PROCESS, 0);
    uint32_t priority = 0;
    uint64_t turn_ns = 100'000;
    std::array<uint64_t, 2> unused{};
  } scheduling;
  syscall(SYS_sched_setattr, 0, &scheduling, 0);
}

// The recorder wakes with an empty TLB, and touches its heap all over.
void PutHeapInHugePages() {
  constexpr int kReserve = 256 << 20;
  constexpr int kLargestInHeap = 16 << 20;
  mallopt(M_MMAP_THRESHOLD, kLargestInHeap);
  mallopt(M_TOP_PAD, kReserve);
  mallopt(M_TRIM_THRESHOLD, 2 * kReserve);
  const auto before = reinterpret_cast<uintptr_t>(sbrk(0));
  void* volatile growth = std::malloc(kLargestInHeap / 2);
  const uintptr_t start = before / getpagesize() * getpagesize();
  madvise(reinterpret_cast<void*>(start), reinterpret_cast<uintptr_t>(sbrk(0)) - start,
          MADV_HUGEPAGE);
  std::free(growth);
}

}  // namespace

void ReadyThisProcess() {
  RaiseFileLimit();
  AskToRunPromptly();
  PutHeapInHugePages();
  // These become errors of write().
  for (const int number : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(number, SIG_IGN));
  // If it were ignored, the command's status would be lost.
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
}

}  // namespace tracelode::record
