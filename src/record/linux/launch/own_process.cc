#include "record/linux/launch/own_process.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/text/text.h"
#include "base/text/units.h"
#include "record/linux/os/descriptor.h"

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
    uint64_t turn_ns = 500'000;  // Shorter ones would make the other threads switch more often.
    std::array<uint64_t, 2> unused{};
  } scheduling;
  syscall(SYS_sched_setattr, 0, &scheduling, 0);
}

}  // namespace

void ReadyThisProcess() {
  RaiseFileLimit();
  AskToRunPromptly();
  // It becomes an error of write(). A later command would inherit SIG_IGN, but not a handler.
  static_cast<void>(std::signal(SIGPIPE, [](int /*number*/) {}));
  // If it were ignored, the command's status would be lost.
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
}

CrowdWatch::CrowdWatch() : cpu_count_(sysconf(_SC_NPROCESSORS_ONLN)) {
  // With a priority of its own, it need not care.
  if (getpriority(PRIO_PROCESS, 0) >= 0)
    load_ = Descriptor(open("/proc/loadavg", O_RDONLY | O_CLOEXEC));
}

bool CrowdWatch::IsCrowded() {
  constexpr uint64_t kCrowd = 12;  // Threads for each CPU.
  std::array<char, 128> buffer{};
  if (!load_.valid() || pread(load_.get(), buffer.data(), buffer.size() - 1, 0) <= 0) return false;
  // As in "0.52 0.58 0.59 RUNNABLE/1302 4711".
  std::string_view text = buffer.data();
  text = TakeUntil(text, '/');
  const uint64_t runnable = ParseDecimal(text.substr(text.rfind(' ') + 1)).value_or(0);
  is_crowded_ = runnable > cpu_count_ * (is_crowded_ ? kCrowd / 3 : kCrowd);
  return is_crowded_;
}

}  // namespace tracelode::record
