#include "trace/model/events.h"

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

Wait WaitTable::operator[](size_t row) const {
  return {begin[row],  ready[row], end[row],         thread[row], stack[row],
          reason[row], waker[row], waker_stack[row], flags[row]};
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

void MarkerTable::SortByTime() {
  SortBy(rows, [](const Marker& marker) { return marker.time.begin; });
}

}  // namespace tracelode
