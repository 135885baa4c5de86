#pragma once

#include <cstdint>
#include <string_view>

#include "trace/model/indexes.h"
#include "trace/model/time.h"
#include "trace/model/unit.h"

namespace tracelode {

constexpr std::string_view kPageFaults = "faults";

// Each type in a trace is a metric, by its name.
struct StackEventType {
  StringIndex name;
  Unit unit = Unit::kEvents;
  // What each event concerns, such as "file". Every event of such a type is one operation.
  StringIndex subject;
  bool is_untimed = false;  // Its file has only sums, so all events are at time 0.

  auto Key() const { return name; }
  bool operator==(const StackEventType&) const = default;
};

// Anything that a thread did at a stack, and that can be summed: a page fault, a cache miss.
struct StackEvent {
  TimeNs time = 0;
  StackEventTypeIndex type;
  ThreadIndex thread;
  StackIndex stack;
  StringIndex subject;
  int64_t value = 0;  // How much of the type's unit it stands for.
};

}  // namespace tracelode
