#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "base/column.h"
#include "trace/indexes.h"
#include "trace/string_pool.h"
#include "trace/time.h"

// The tables of what happened over time.
namespace tracelode {

struct SampleFlags {
  bool is_idle : 1 = false;
  // Otherwise the stack is the sampled address alone.
  bool has_stack : 1 = false;
};

// CPU samples, in time order.
struct SampleTable {
  Column<TimeNs> time;
  Column<ThreadIndex> thread;
  Column<StackIndex> stack;
  Column<uint32_t> period_ns;  // The CPU time that the sample stands for; 0 if unknown.
  Column<uint16_t> cpu;
  Column<SampleFlags> flags;

  size_t size() const { return time.size(); }
  void Reserve(size_t rows);
};

// Stretches that a thread spent off the CPU: blocked from `begin` to `ready`, then runnable
// until `end`.
struct WaitTable {
  Column<TimeNs> begin;
  Column<TimeNs> ready;
  Column<TimeNs> end;
  Column<ThreadIndex> thread;
  Column<StackIndex> stack;  // None if the trace has none.
  Column<StringIndex> reason;
  Column<ThreadIndex> waker;  // None if unknown, or if an interrupt ended the wait.
  Column<StackIndex> waker_stack;

  struct Flags {
    // It began before the recording or outlasted it, and is cut at that edge.
    bool is_open : 1 = false;
    bool woken_by_interrupt : 1 = false;
  };
  Column<Flags> flags;

  size_t size() const { return begin.size(); }
};

// Nested values are flattened into keys such as "point.x" and "sizes[2]".
struct MarkerField {
  StringIndex key;
  std::variant<StringIndex, int64_t, uint64_t, double, bool> value;
};

// Calls `visit` with the field's text, number or truth value.
template <typename Visit>
void VisitValue(const MarkerField& field, const StringPool& strings, const Visit& visit) {
  std::visit(
      [&]<typename Value>(Value value) {
        if constexpr (std::is_same_v<Value, StringIndex>) {
          visit(strings[value]);
        } else {
          visit(value);
        }
      },
      field.value);
}

struct Marker {
  TimeRange time;  // Empty for an instant.
  bool is_interval = false;
  ThreadIndex thread;
  StringIndex provider;
  StringIndex name;
  StackIndex stack;
  uint32_t first_field = 0;
  uint32_t field_count = 0;
};

// Named instants and intervals, ordered by their beginning.
struct MarkerTable {
  Column<Marker> rows;
  Column<MarkerField> fields;

  std::span<const MarkerField> FieldsOf(const Marker& marker) const {
    return std::span(fields).subspan(marker.first_field, marker.field_count);
  }
};

}  // namespace tracelode
