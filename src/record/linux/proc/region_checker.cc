#include "record/linux/proc/region_checker.h"

#include <fmt/core.h>

#include "record/linux/os/clock.h"
#include "record/linux/proc/proc_files.h"

namespace tracelode::record {
namespace {

constexpr ProblemKind kUnreadRegions = {
    "vm_maps_unread", "Processes whose /proc/PID/maps this user is not allowed to read",
    "Their regions were not checked, and any region that no recorded call created counts as free. "
    "Record with sudo."};

}  // namespace

void RegionChecker::Read(bool reads_all) {
  // The kernel's buffers fill meanwhile.
  constexpr TimeNs kLongestRound = 3 * kMillisecond;
  std::erase_if(watched_, [](const Watched& watched) { return watched.process->has_ended; });
  const TimeNs start = Now();
  for (Watched& watched : watched_) {
    // The kernel takes a moment to load a program.
    if (watched.process->begin > start - 2 * kMillisecond) continue;
    if (reads_all || (watched.due <= start && Now() - start < kLongestRound)) Read(watched);
  }
}

// More often while the process is young, and less if its list is long.
void RegionChecker::Read(Watched& watched) {
  constexpr TimeNs kLastingAge = 150 * kMillisecond;
  const TimeNs usual_pause = reads_often_ ? kSecond / 10 : kSecond;
  const TimeNs pause_per_cost = reads_often_ ? 100 : 500;
  const perf::ProcessState& process = *watched.process;
  if (process.tids.empty()) return;
  const OsId tid = process.tids.front();
  const TimeNs start = Now();
  std::optional<std::vector<ListedRange>> listed = ListedRangesOf(process.pid, tid);
  const TimeNs age = start - std::max<TimeNs>(process.begin, 0);
  watched.due = start + std::max(std::min(age, usual_pause), (Now() - start) * pause_per_cost);

  if (age >= kLastingAge && !std::exchange(watched.is_lasting, true)) {
    lasting_.push_back(process.index);
    if (!listed) problems_.Add(kUnreadRegions, 1, trace_.ProcessLabel(process.index));
  }
  if (listed && !listed->empty())
    calls_.Check(start, tasks_.Thread(process.pid, tid).index, std::move(*listed));
}

TimeNs RegionChecker::Now() const {
  return TimeSince(origin_, ReadClock(CLOCK_MONOTONIC));
}

}  // namespace tracelode::record
