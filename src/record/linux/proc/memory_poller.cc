#include "record/linux/proc/memory_poller.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "base/text/text.h"
#include "base/text/units.h"
#include "record/linux/os/clock.h"
#include "record/linux/os/descriptor.h"

namespace tracelode::record {

void MemoryPoller::Watch(const std::shared_ptr<perf::ProcessState>& process) {
  watched_.push_back({process});
}

void MemoryPoller::Commit() {
  for (Watched& watched : watched_) {
    const ProcessIndex process = watched.process->index;
    const std::optional<TimeNs> time = std::exchange(watched.read_at, std::nullopt);
    if (!time || *time >= trace_.processes[process].lifetime.end) continue;
    for (size_t i = 0; i < kNames.size(); ++i) {
      CounterIndex& counter = watched.counters[i];
      if (!counter.valid())
        counter = trace_.counters.counters.Intern({process, trace_.strings.Intern(kNames[i])});
      counters_.Set(counter, *time, watched.bytes[i]);
    }
  }
  std::erase_if(watched_, [](const Watched& watched) { return watched.process->has_ended; });
}

// A whole machine's processes take turns, so that samples do not pile up meanwhile.
void MemoryPoller::Read() {
  constexpr size_t kMostAtOnce = 64;
  for (size_t count = std::min(watched_.size(), kMostAtOnce); count > 0; --count) {
    next_ = (next_ + 1) % watched_.size();
    Read(watched_[next_]);
  }
}

void MemoryPoller::Read(Watched& watched) const {
  // The main thread may end before the others, and has no memory then.
  const std::vector<OsId>& tids = watched.process->tids;
  const OsId tid = tids.empty() ? watched.process->pid : tids.front();
  if (std::exchange(watched.tid, tid) != tid) {
    const std::string path = fmt::format("/proc/{}/task/{}/statm", watched.process->pid, tid);
    watched.file = Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  }
  std::array<char, 128> buffer;
  const ssize_t count = pread(watched.file.get(), buffer.data(), buffer.size(), 0);
  std::string_view text(buffer.data(), std::max<ssize_t>(count, 0));
  const auto take_bytes = [&] {
    return static_cast<int64_t>(ParseDecimal(TakeUntil(text, ' ')).value_or(0)) * getpagesize();
  };
  const int64_t size = take_bytes();
  const int64_t resident = take_bytes();
  const int64_t shared = take_bytes();
  // The kernel's threads have no memory, and neither has a process that is ending.
  if (size == 0) return;
  watched.read_at = TimeSince(origin_, ReadClock(CLOCK_MONOTONIC));
  watched.process->resident_bytes = resident;
  watched.bytes = {resident, resident - shared, size};
}

}  // namespace tracelode::record
