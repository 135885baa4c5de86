#pragma once

#include <cstdint>
#include <tuple>
#include <utility>

#include "trace/model/counters.h"

namespace tracelode {

// Adds readings to the tables. Of a run of equal ones it keeps the first, and the last once another
// value follows.
class CounterTracker {
 public:
  explicit CounterTracker(CounterTables& tables) : tables_(tables) {}

  // A reading that is older than the counter's latest is dropped.
  void Set(CounterIndex counter, TimeNs time, int64_t value);
  // For a counter that is told of every change, so that its value held until this one.
  void SetChange(CounterIndex counter, TimeNs time, int64_t value);

 private:
  struct Latest {
    TimeNs time = kBeforeTrace;
    int64_t value = 0;
    bool is_added = false;
  };

  CounterTables& tables_;
  Table<CounterIndex, Latest> latest_;
};

// A counter that starts at zero and changes too often to keep each value. It keeps the highest and
// the last of each few milliseconds.
class LevelCounter {
 public:
  LevelCounter() = default;
  explicit LevelCounter(CounterIndex counter) : counter_(counter) {}

  bool valid() const { return counter_.valid(); }
  double level() const { return level_; }
  TimeNs latest() const { return latest_; }

  void Set(TimeNs time, double level, CounterTracker& tracker) {
    if (time >= stretch_end_) BeginStretch(time, tracker);
    latest_ = time;
    level_ = level;
    if (level > peak_) std::tie(peak_, peak_time_) = std::pair(level, time);
  }
  // Brings the counter up to the latest change.
  void Flush(CounterTracker& tracker);

 private:
  void BeginStretch(TimeNs time, CounterTracker& tracker);

  CounterIndex counter_;
  double level_ = 0;
  TimeNs latest_ = kBeforeTrace;
  double peak_ = 0;
  TimeNs peak_time_ = 0;
  TimeNs stretch_end_ = kBeforeTrace;
};

}  // namespace tracelode
