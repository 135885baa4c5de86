#pragma once

#include <optional>
#include <vector>

#include "base/containers/hash.h"
#include "formats/perf/inferred_samples.h"

namespace tracelode::perf {

// Checks the time between switch records against the kernel's own count of CPU time. That also has
// the switches themselves and the end of each thread, which can be a third of a program's time. It
// lacks what a hypervisor took.
class ProcessClocks {
 public:
  explicit ProcessClocks(InferredSamples& samples) : samples_(samples) {}

  // Its clock is at zero. Any other process counts from the first reading.
  void Start(OsId pid) { processes_[pid] = {.counted = 0, .is_from_zero = true}; }
  void AddRunTime(OsId pid, TimeNs time);
  void NoteSwitch(OsId pid, const CpuMoment& moment);
  void NoteThreadEnd(OsId pid, const CpuMoment& moment);
  void NoteProcessEnd(OsId pid, int64_t resident_bytes);

  struct Reading {
    TimeNs cpu_time = 0;
    TimeNs most_ahead = 0;   // Of the records, since it was read after them.
    TimeNs most_behind = 0;  // The clock has a running thread's time only up to its last tick.
  };
  // Those that have run since their last reading.
  std::vector<OsId> ActiveProcesses() const;
  // Adds samples for the time that the records lack. `fallback` is where, if none tells.
  void Check(OsId pid, const Reading& reading, const CpuMoment& fallback);
  // Whether the records hold a period more than the process really ran. It is then taken off.
  bool ForgivePeriod(OsId pid);

  // Shares out `missing` among the processes that have ended, whose clocks could not be read then.
  void AddTimeOfEnds(TimeNs missing, const CpuMoment& fallback);

 private:
  struct ProcessTime {
    TimeNs counted = 0;
    bool is_from_zero = false;
    bool is_active = true;
    TimeNs excess = 0;
    // Where it was in the kernel between records, and about how long that usually takes.
    std::vector<std::pair<CpuMoment, TimeNs>> gaps;
  };

  void AddGap(OsId pid, const CpuMoment& moment, TimeNs usual_length);
  // Returns the time that it has added.
  TimeNs Fill(std::span<const std::pair<CpuMoment, TimeNs>> gaps, TimeNs missing,
              const CpuMoment& fallback);

  InferredSamples& samples_;
  HashMap<OsId, ProcessTime> processes_;
  std::vector<std::pair<CpuMoment, TimeNs>> ends_;
};

}  // namespace tracelode::perf
