#include "formats/perf/process_clocks.h"

#include <algorithm>
#include <utility>

namespace tracelode::perf {
namespace {

// These only share out a measured total, and say whether it is credible as the kernel's.
constexpr TimeNs kUsualSwitch = 5'000;
constexpr TimeNs kUsualThreadEnd = 25'000;
constexpr TimeNs kUsualProcessEnd = 100'000;
constexpr int64_t kBytesFreedEachNanosecond = 10;
constexpr TimeNs kCredibleFactor = 10;

TimeNs UsualLengthOf(std::span<const std::pair<CpuMoment, TimeNs>> gaps) {
  TimeNs total = 0;
  for (const auto& [moment, length] : gaps) total += length;
  return total;
}

}  // namespace

void ProcessClocks::AddRunTime(OsId pid, TimeNs time) {
  ProcessTime& process = processes_[pid];
  process.counted += time;
  process.is_active = true;
}

void ProcessClocks::NoteSwitch(OsId pid, const CpuMoment& moment) {
  AddGap(pid, moment, kUsualSwitch);
}

void ProcessClocks::NoteThreadEnd(OsId pid, const CpuMoment& moment) {
  AddGap(pid, moment, kUsualThreadEnd);
}

void ProcessClocks::NoteProcessEnd(OsId pid, int64_t resident_bytes) {
  const auto process = processes_.find(pid);
  if (process == processes_.end()) return;
  if (const auto& gaps = process->second.gaps; !gaps.empty()) {
    ends_.emplace_back(gaps.back().first, UsualLengthOf(gaps) + kUsualProcessEnd +
                                              resident_bytes / kBytesFreedEachNanosecond);
  }
  processes_.erase(process);
}

std::vector<OsId> ProcessClocks::ActiveProcesses() const {
  std::vector<OsId> pids;
  for (const auto& [pid, process] : processes_) {
    if (process.is_active) pids.push_back(pid);
  }
  return pids;
}

void ProcessClocks::Check(OsId pid, const Reading& reading, const CpuMoment& fallback) {
  ProcessTime& process = processes_[pid];
  process.is_active = false;
  if (!std::exchange(process.is_from_zero, true))
    process.counted = reading.cpu_time + reading.most_behind;
  const TimeNs missing = reading.cpu_time - process.counted;
  process.excess = -missing - reading.most_behind;
  const TimeNs added = Fill(process.gaps, missing - reading.most_ahead, fallback);
  process.counted += added;
  if (process.gaps.empty()) return;
  // The latest stays, for the part of a period that is left.
  process.gaps = {
      {process.gaps.back().first, added > 0 ? kUsualSwitch : UsualLengthOf(process.gaps)}};
}

bool ProcessClocks::ForgivePeriod(OsId pid) {
  const auto found = processes_.find(pid);
  if (found == processes_.end() || found->second.excess < samples_.period()) return false;
  found.value().excess -= samples_.period();
  found.value().counted -= samples_.period();
  return true;
}

void ProcessClocks::AddTimeOfEnds(TimeNs missing, const CpuMoment& fallback) {
  Fill(std::exchange(ends_, {}), missing + samples_.period() / 2, fallback);
}

void ProcessClocks::AddGap(OsId pid, const CpuMoment& moment, TimeNs usual_length) {
  ProcessTime& process = processes_[pid];
  process.gaps.emplace_back(moment, usual_length);
  process.is_active = true;
}

TimeNs ProcessClocks::Fill(std::span<const std::pair<CpuMoment, TimeNs>> gaps, TimeNs missing,
                           const CpuMoment& fallback) {
  const TimeNs period = samples_.period();
  const int64_t count = std::max<int64_t>(missing / period, 0);
  const TimeNs usual = UsualLengthOf(gaps);
  // More than that is time whose records were lost.
  const int64_t in_kernel =
      gaps.empty() ? 0 : std::min(count, kCredibleFactor * usual / period + 2);
  auto gap = gaps.begin();
  TimeNs before_gap = 0;
  for (int64_t sample = 0; sample < in_kernel; ++sample) {
    const TimeNs position = usual / in_kernel * sample + usual / in_kernel / 2;
    for (; before_gap + gap->second <= position; ++gap) before_gap += gap->second;
    samples_.AddStackless(gap->first, /*was_in_kernel=*/true);
  }
  for (int64_t sample = in_kernel; sample < count; ++sample)
    samples_.AddStackless(fallback, /*was_in_kernel=*/false);
  return count * period;
}

}  // namespace tracelode::perf
