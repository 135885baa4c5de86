#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "base/containers/column.h"
#include "trace/model/indexes.h"
#include "trace/model/slice_category.h"
#include "trace/model/string_pool.h"
#include "trace/model/time.h"

// The tables of what happened over time.
namespace tracelode {

struct SampleFlags {
  bool is_idle : 1 = false;
  // Otherwise the stack is the sampled address alone.
  bool has_stack : 1 = false;
  // No timer took it. The recorder added it for CPU time that it measured in another way.
  bool is_inferred : 1 = false;
};

// The only frame of an inferred sample that has no stack.
constexpr std::string_view kKernelTime = "[kernel]";
constexpr std::string_view kUnsampledTime = "[not sampled]";

struct Sample {
  TimeNs time = 0;
  ThreadIndex thread;
  StackIndex stack;
  TimeNs period_ns = 0;  // The CPU time that the sample stands for; 0 if unknown.
  uint16_t cpu = 0;
  SampleFlags flags;
};

// CPU samples, in time order.
struct SampleTable {
  Column<TimeNs> time;
  Column<ThreadIndex> thread;
  Column<StackIndex> stack;
  Column<TimeNs> period_ns;
  Column<uint16_t> cpu;
  Column<SampleFlags> flags;

  size_t size() const { return time.size(); }
  void Reserve(size_t rows);
  void SortByTime();
  bool HaveOnePeriod() const;
  // The first row in the range, and the first after it.
  std::pair<size_t, size_t> RowsIn(TimeRange range) const;

  Sample operator[](size_t row) const {
    return {time[row], thread[row], stack[row], period_ns[row], cpu[row], flags[row]};
  }
  void Add(const Sample& sample) {
    time.push_back(sample.time);
    thread.push_back(sample.thread);
    stack.push_back(sample.stack);
    period_ns.push_back(sample.period_ns);
    cpu.push_back(sample.cpu);
    flags.push_back(sample.flags);
  }
  void Set(size_t row, const Sample& sample);
};

struct WaitFlags {
  // It began before the recording or outlasted it, and is cut at that edge.
  bool is_open : 1 = false;
  bool woken_by_interrupt : 1 = false;
  bool predates_recording : 1 = false;
};

// A stretch that a thread spent off the CPU: blocked from `begin` to `ready`, then runnable
// until `end`.
struct Wait {
  TimeNs begin = 0;
  TimeNs ready = 0;
  TimeNs end = 0;
  ThreadIndex thread;
  StackIndex stack;  // None if the trace has none.
  StringIndex reason;
  ThreadIndex waker;  // None if unknown, or if an interrupt ended the wait.
  StackIndex waker_stack;
  WaitFlags flags;
};

struct WaitTable {
  Column<TimeNs> begin;
  Column<TimeNs> ready;
  Column<TimeNs> end;
  Column<ThreadIndex> thread;
  Column<StackIndex> stack;
  Column<StringIndex> reason;
  Column<ThreadIndex> waker;
  Column<StackIndex> waker_stack;
  Column<WaitFlags> flags;

  size_t size() const { return begin.size(); }
  Wait operator[](size_t row) const {
    return {begin[row],  ready[row], end[row],         thread[row], stack[row],
            reason[row], waker[row], waker_stack[row], flags[row]};
  }
  void Add(const Wait& wait);
  void Set(size_t row, const Wait& wait);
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

// The provider of performance.mark() and performance.measure(), whichever runtime had them.
constexpr std::string_view kUserTimingProvider = "UserTiming";

// Rows of MarkerTable::fields.
struct FieldRange {
  uint32_t first = 0;
  uint32_t count = 0;
};

struct Marker {
  TimeRange time;  // Empty for an instant.
  bool is_interval = false;
  SliceCategory category = SliceCategory::kNone;
  ThreadIndex thread;
  StringIndex provider;
  StringIndex name;
  StackIndex stack;
  FieldRange fields;
};

// Named instants and intervals, ordered by their beginning.
struct MarkerTable {
  Column<Marker> rows;
  Column<MarkerField> fields;

  void SortByTime();
  std::span<const MarkerField> FieldsOf(const Marker& marker) const {
    return std::span(fields).subspan(marker.fields.first, marker.fields.count);
  }
  // The value of the first field with that key, as text. Empty if there is none.
  std::string FieldText(const Marker& marker, std::string_view key,
                        const StringPool& strings) const;
};

}  // namespace tracelode
