#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>

#include "base/containers/column.h"
#include "base/containers/intern_table.h"
#include "trace/model/indexes.h"
#include "trace/model/time.h"

namespace tracelode {

constexpr std::string_view kResidentCounter = "resident";
constexpr std::string_view kAnonymousCounter = "anonymous";
constexpr std::string_view kCommittedCounter = "committed";
constexpr std::string_view kVirtualCounter = "virtual";
constexpr std::string_view kHeapCounter = "heap-allocated";
constexpr std::string_view kBlinkHeapCounter = "blink-heap";
constexpr std::string_view kClrHeapCounter = "clr-heap";
constexpr std::string_view kJsHeapCounter = "js-heap";
constexpr std::string_view kVmReservedCounter = "vm-reserved";
constexpr std::string_view kVmCommittedCounter = "vm-committed";

// An amount over time: of a process's memory, or one that the program reports.
struct Counter {
  ProcessIndex process;
  StringIndex name;
  bool is_relative = false;  // It counts from an unknown level, so only its changes mean anything.
  bool is_count = false;     // Otherwise it is in bytes.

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

}  // namespace tracelode
