#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>

#include "base/column.h"
#include "base/intern_table.h"
#include "trace/indexes.h"
#include "trace/time.h"

namespace tracelode {

constexpr std::string_view kResidentCounter = "resident";
constexpr std::string_view kAnonymousCounter = "anonymous";
constexpr std::string_view kCommittedCounter = "committed";
constexpr std::string_view kVirtualCounter = "virtual";
constexpr std::string_view kHeapCounter = "heap-allocated";

// An amount of a process's memory over time, in bytes.
struct Counter {
  ProcessIndex process;
  StringIndex name;
  bool is_relative = false;  // It counts from an unknown level, so only its changes mean anything.

  auto Key() const { return std::tie(process, name); }
  bool operator==(const Counter&) const = default;
};

// The value changed at some moment since the counter's previous point.
struct CounterPoint {
  TimeNs time = 0;
  int64_t value = 0;
  CounterIndex counter;
};

struct CounterTables {
  InternTable<CounterIndex, Counter> counters;
  Column<CounterPoint> points;  // Those of each counter are in time order.
};

// Adds readings to the tables. Of a run of equal ones it keeps the first and the last.
class CounterTracker {
 public:
  explicit CounterTracker(CounterTables& tables) : tables_(tables) {}

  // A reading that is older than the counter's latest is dropped.
  void Set(CounterIndex counter, TimeNs time, int64_t value);

 private:
  struct Latest {
    TimeNs time = kBeforeTrace;
    int64_t value = 0;
    bool is_added = false;
  };

  CounterTables& tables_;
  Table<CounterIndex, Latest> latest_;
};

}  // namespace tracelode
