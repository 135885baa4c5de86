#include "trace/model/events.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/containers/search.h"

namespace tracelode {

void SampleTable::Reserve(size_t rows) {
  time.reserve(rows);
  thread.reserve(rows);
  stack.reserve(rows);
  period_ns.reserve(rows);
  cpu.reserve(rows);
  flags.reserve(rows);
}

void SampleTable::Set(size_t row, const Sample& sample) {
  time[row] = sample.time;
  thread[row] = sample.thread;
  stack[row] = sample.stack;
  period_ns[row] = sample.period_ns;
  cpu[row] = sample.cpu;
  flags[row] = sample.flags;
}

void SampleTable::SortByTime() {
  if (std::is_sorted(time.begin(), time.end())) return;
  Column<size_t> order(size());
  std::iota(order.begin(), order.end(), 0);
  SortBy(order, [&](size_t row) { return time[row]; });
  SampleTable sorted;
  sorted.Reserve(size());
  for (const size_t row : order) sorted.Add((*this)[row]);
  *this = std::move(sorted);
}

bool SampleTable::HaveOnePeriod() const {
  return size() == 0 || std::equal(period_ns.begin() + 1, period_ns.end(), period_ns.begin());
}

std::pair<size_t, size_t> SampleTable::RowsIn(TimeRange range) const {
  const auto first = std::lower_bound(time.begin(), time.end(), range.begin);
  return {first - time.begin(), std::lower_bound(first, time.end(), range.end) - time.begin()};
}

void WaitTable::Add(const Wait& wait) {
  begin.push_back(wait.begin);
  ready.push_back(wait.ready);
  end.push_back(wait.end);
  thread.push_back(wait.thread);
  stack.push_back(wait.stack);
  reason.push_back(wait.reason);
  waker.push_back(wait.waker);
  waker_stack.push_back(wait.waker_stack);
  flags.push_back(wait.flags);
}

void WaitTable::Set(size_t row, const Wait& wait) {
  begin[row] = wait.begin;
  ready[row] = wait.ready;
  end[row] = wait.end;
  thread[row] = wait.thread;
  stack[row] = wait.stack;
  reason[row] = wait.reason;
  waker[row] = wait.waker;
  waker_stack[row] = wait.waker_stack;
  flags[row] = wait.flags;
}

void MarkerTable::SortByTime() {
  SortBy(rows, [](const Marker& marker) { return marker.time.begin; });
}

std::string MarkerTable::FieldText(const Marker& marker, std::string_view key,
                                   const StringPool& strings) const {
  std::string text;
  for (const MarkerField& field : FieldsOf(marker)) {
    if (strings[field.key] != key) continue;
    VisitValue(field, strings, [&](auto value) { text = fmt::format("{}", value); });
    break;
  }
  return text;
}

}  // namespace tracelode
