#include "analysis/memory/counter_curves.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/containers/search.h"
#include "base/error.h"

namespace tracelode {
namespace {

bool IsLower(const CounterPoint& a, const CounterPoint& b) {
  return a.value < b.value;
}

void AddRunningStacks(const Trace& trace, const Selection& selection, CounterGrowth& growth) {
  const ProcessIndex process = trace.counters.counters[growth.counter].process;
  std::map<std::pair<ThreadIndex, StackIndex>, Weight> weights;
  const bool has_one_period = trace.samples.HaveOnePeriod();
  for (size_t row = 0; row < trace.samples.size(); ++row) {
    const Sample sample = trace.samples[row];
    if (!growth.time.Contains(sample.time) || sample.flags.is_idle ||
        trace.threads[sample.thread].process != process ||
        !selection.Contains(sample.thread, sample.time)) {
      continue;
    }
    const Weight weight = {has_one_period ? 1 : sample.period_ns, 1};
    weights[{sample.thread, sample.stack}] += weight;
    growth.weight += weight;
  }
  for (const auto& [key, weight] : weights)
    growth.stacks.push_back({key.first, key.second, weight});
  SortBy(growth.stacks, [](const WeightedStack& entry) { return -entry.weight.value; });
}

}  // namespace

// Each moment costs half of what steady growth would gain in it. So a step is found as that step,
// and a steady leak as a whole.
CounterGrowth SteepestRise(std::span<const CounterPoint> points, const TimeWindows& windows) {
  if (points.empty()) return {};
  const auto [lowest, highest] = std::minmax_element(points.begin(), points.end(), IsLower);
  const int64_t range = highest->value - lowest->value;
  const TimeNs length = std::max<TimeNs>(points.back().time - points.front().time, 1);
  const double toll = static_cast<double>(range) / static_cast<double>(length) / 2;
  const auto gain = [&](const CounterPoint& from, const CounterPoint& to) {
    return static_cast<double>(to.value - from.value) -
           toll * static_cast<double>(to.time - from.time);
  };

  CounterGrowth best;
  double best_gain = 0;
  const CounterPoint* base = &points.front();
  for (const CounterPoint& point : points) {
    const TimeRange time = {base->time, point.time};
    if (gain(*base, point) <= 0 || windows.Overlap(time) == 0) {
      base = &point;
    } else if (gain(*base, point) > best_gain) {
      best_gain = gain(*base, point);
      best = {point.counter, time, point.value - base->value};
    }
  }
  return best;
}

std::vector<CounterCurve> SelectedCurves(const Trace& trace, const Selection& selection) {
  const CounterTables& tables = trace.counters;
  Table<CounterIndex, std::vector<CounterPoint>> points(tables.counters.size());
  for (CounterPoint point : tables.points) {
    const ProcessIndex process = tables.counters[point.counter].process;
    const TimeRange extent = selection.WindowsOf(process).extent();
    if (!selection.Meets(process) || point.time >= extent.end) continue;
    if (point.time <= extent.begin) points[point.counter].clear();
    point.time = std::max(point.time, extent.begin);
    points[point.counter].push_back(point);
  }

  std::vector<CounterCurve> curves;
  Table<ProcessIndex, int64_t> ranks(trace.processes.size());
  for (const CounterIndex index : points.indexes()) {
    std::vector<CounterPoint>& own = points[index];
    if (own.empty()) continue;
    SortBy(own, &CounterPoint::time);
    const Counter& counter = tables.counters[index];
    CounterPoint peak = own.front();
    for (size_t i = 0; i < own.size(); ++i) {
      const TimeRange held = {own[i].time, i + 1 < own.size() ? own[i + 1].time : own[i].time};
      const TimeWindows& windows = selection.WindowsOf(counter.process);
      const bool is_selected = windows.Contains(held.begin) || windows.Overlap(held) > 0;
      if (is_selected && IsLower(peak, own[i])) peak = own[i];
    }
    // Address space says little about a process's weight.
    if (const std::string_view name = trace.strings[counter.name];
        !counter.is_count && name != kVirtualCounter && name != kVmReservedCounter) {
      ranks[counter.process] = std::max(ranks[counter.process], peak.value);
    }
    curves.push_back({index, std::move(own), peak});
  }
  SortBy(curves, [&](const CounterCurve& curve) {
    const ProcessIndex process = tables.counters[curve.counter].process;
    return std::tuple(-ranks[process], process, curve.counter);
  });
  return curves;
}

std::string_view ChooseCounter(const Trace& trace, const std::vector<CounterCurve>& curves,
                               const std::optional<std::string>& name) {
  if (curves.empty()) return {};
  std::set<std::string_view> names;
  for (const CounterCurve& curve : curves)
    names.insert(trace.strings[trace.counters.counters[curve.counter].name]);
  if (!name) return names.contains(kResidentCounter) ? kResidentCounter : *names.begin();
  if (!names.contains(*name)) {
    throw Error(fmt::format("the selection has no counter '{}'; choose from {}", *name,
                            fmt::join(names, ", ")));
  }
  return *name;
}

std::optional<CounterGrowth> FindGreatestGrowth(const Trace& trace, const Selection& selection,
                                                const std::vector<CounterCurve>& curves,
                                                std::string_view name) {
  CounterGrowth greatest;
  for (const CounterCurve& curve : curves) {
    if (trace.strings[trace.counters.counters[curve.counter].name] != name) continue;
    const ProcessIndex process = trace.counters.counters[curve.counter].process;
    CounterGrowth growth = SteepestRise(curve.points, selection.WindowsOf(process));
    if (growth.bytes > greatest.bytes) greatest = std::move(growth);
  }
  if (greatest.bytes == 0) return std::nullopt;
  AddRunningStacks(trace, selection, greatest);
  return greatest;
}

}  // namespace tracelode
