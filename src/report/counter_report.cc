#include "report/counter_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/containers/search.h"
#include "base/json/json_writer.h"
#include "base/text/units.h"
#include "report/json_parts.h"
#include "report/text_parts.h"
#include "report/text_table.h"

namespace tracelode {
namespace {

std::string FormatAmount(int64_t amount, const Counter& counter) {
  return counter.is_count ? FormatCount(amount) : FormatBytes(amount);
}

std::string FormatLevel(int64_t level, const Counter& counter) {
  const std::string_view sign = level < 0 ? "-" : counter.is_relative && level > 0 ? "+" : "";
  return fmt::format("{}{}", sign, FormatAmount(std::abs(level), counter));
}

// The highest value in each slice of `axis`, from the curve's lowest to its highest. It is blank
// where the process was not there.
std::string Plot(const CounterCurve& curve, TimeRange axis, TimeNs process_end) {
  constexpr int64_t kWidth = 24;
  constexpr auto kBars = std::to_array<std::string_view>({"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"});
  const auto [lowest, highest] = std::minmax_element(
      curve.points.begin(), curve.points.end(),
      [](const CounterPoint& a, const CounterPoint& b) { return a.value < b.value; });
  const auto range = static_cast<double>(std::max<int64_t>(highest->value - lowest->value, 1));
  const TimeNs slice = (axis.end - axis.begin) / kWidth + 1;

  std::string plot;
  auto next = curve.points.begin();
  for (int64_t column = 0; column < kWidth; ++column) {
    const TimeNs begin = axis.begin + column * slice;
    std::optional<int64_t> value;
    if (next != curve.points.begin() && begin <= process_end) value = std::prev(next)->value;
    for (; next != curve.points.end() && next->time < begin + slice; ++next) {
      value = std::max(value.value_or(INT64_MIN), next->value);
    }
    const double height =
        static_cast<double>(value.value_or(lowest->value) - lowest->value) / range;
    plot += value ? kBars[std::lround(height * (kBars.size() - 1))] : " ";
  }
  return plot;
}

void PrintCurves(const Trace& trace, const CounterReport& report, Page& page) {
  TimeRange axis = kNever;
  for (const CounterCurve& curve : report.curves) {
    axis.Widen({curve.points.front().time, curve.points.back().time});
  }
  page.Paragraph(
      fmt::format("Counters from {} to {}", FormatTimestamp(axis.begin), FormatTimestamp(axis.end)),
      Style::kStrong);
  page.Line();

  using Type = TextColumn::Type;
  TextTable table({{"Process and counter", Type::kText},
                   {"Start"},
                   {"Peak"},
                   {"End"},
                   {"Over time", Type::kWord, true}});
  ProcessIndex process;
  bool has_relative = false;
  size_t shown = 0;
  for (const CounterCurve& curve : report.curves) {
    const Counter& counter = trace.counters.counters[curve.counter];
    if (std::exchange(process, counter.process) != counter.process) {
      if (shown >= report.limit) break;
      table.AddRow({trace.ProcessLabel(process), "", "", "", ""}, Style::kStrong);
    }
    ++shown;
    has_relative |= counter.is_relative;
    table.AddRow(
        {fmt::format("  {}{}", trace.strings[counter.name], counter.is_relative ? "*" : ""),
         FormatLevel(curve.points.front().value, counter), FormatLevel(curve.peak.value, counter),
         FormatLevel(curve.points.back().value, counter),
         Plot(curve, axis, trace.processes[process].lifetime.end)});
  }
  table.Print(page);
  PrintOmitted(report.curves.size() - shown, "more counter", page);
  if (has_relative) {
    page.Paragraph("* Relative: it counts from an unknown level, so only its changes are true.",
                   Style::kFaint);
  }
}

void PrintGrowth(const Trace& trace, const Functions& functions, const CounterGrowth& growth,
                 size_t limit, Page& page) {
  const Counter& counter = trace.counters.counters[growth.counter];
  page.Paragraph(
      fmt::format("{} grew most in {}: by {} from {} to {}", trace.strings[counter.name],
                  trace.ProcessLabel(counter.process), FormatAmount(growth.bytes, counter),
                  FormatTimestamp(growth.time.begin), FormatTimestamp(growth.time.end)),
      Style::kStrong);
  if (growth.stacks.empty()) return page.Paragraph("It has no CPU samples in that time.");
  page.Line();

  // Stacks that differ only further out would look like one row repeated.
  std::map<std::string, Weight> by_text;
  for (const WeightedStack& entry : growth.stacks) {
    by_text[DescribeInnermostCode(functions, entry.stack)] += entry.weight;
  }
  std::vector<std::pair<std::string, Weight>> rows(by_text.begin(), by_text.end());
  SortBy(rows, [](const auto& row) { return -row.second.value; });
  constexpr size_t kMostStacks = 10;
  rows.resize(std::min({rows.size(), limit, kMostStacks}));
  TextTable table({{"Share"}, {"Samples"}, {"Running then", TextColumn::Type::kText}});
  for (const auto& [text, weight] : rows) {
    table.AddRow(
        {FormatPercent(weight.value, growth.weight.value), FormatCount(weight.detail), text});
  }
  table.Print(page);
  page.Paragraph(
      fmt::format("For the rest: --process {} --from {}us --to {}us, with --tree{}.",
                  trace.processes[counter.process].pid,
                  std::max<TimeNs>(growth.time.begin, 0) / 1000, growth.time.end / 1000 + 1,
                  trace.heap.heaps.empty() ? "" : " or --metric heap-retained"),
      Style::kFaint);
}

void WriteCounterIdentity(const Trace& trace, CounterIndex index, JsonWriter& json) {
  const Counter& counter = trace.counters.counters[index];
  json.Field("pid", trace.processes[counter.process].pid);
  json.Field("process", trace.ProcessName(counter.process));
  json.Field("name", trace.strings[counter.name]);
  json.Field("unit", counter.is_count ? "count" : "bytes");
}

void WriteCurve(const Trace& trace, const CounterCurve& curve, JsonWriter& json) {
  json.BeginObject();
  WriteCounterIdentity(trace, curve.counter, json);
  json.Field("relative", trace.counters.counters[curve.counter].is_relative);
  json.Field("start", curve.points.front().value);
  json.Field("peak", curve.peak.value);
  json.Field("peak_ns", curve.peak.time);
  json.Field("end", curve.points.back().value);
  json.Key("points").BeginArray();
  for (const CounterPoint& point : curve.points) {
    json.BeginArray();
    json.Value(point.time);
    json.Value(point.value);
    json.EndArray();
  }
  json.EndArray();
  json.EndObject();
}

void WriteGrowth(const Trace& trace, const Functions& functions, const CounterGrowth& growth,
                 size_t limit, JsonWriter& json) {
  json.BeginObject();
  WriteCounterIdentity(trace, growth.counter, json);
  json.Field("start_ns", growth.time.begin);
  json.Field("end_ns", growth.time.end);
  json.Field("bytes", growth.bytes);
  json.Field("samples", growth.weight.detail);
  json.Key("stacks").BeginArray();
  for (const WeightedStack& entry :
       std::span(growth.stacks).first(std::min(limit, growth.stacks.size()))) {
    json.BeginObject();
    json.Field("tid", trace.threads[entry.thread].tid);
    json.Field("samples", entry.weight.detail);
    WriteStack(functions, entry.stack, json);
    json.EndObject();
  }
  json.EndArray();
  json.EndObject();
}

}  // namespace

void PrintCounterReport(const Trace& trace, const Functions& functions, const CounterReport& report,
                        Page& page) {
  if (report.curves.empty()) {
    return page.Paragraph(
        trace.counters.points.empty()
            ? "The trace has no counters. 'tracelode record' has them, and ETW "
              "with wpr -start CPU or the provider Microsoft-Windows-Kernel-Memory."
            : "No counter has a value in this selection.");
  }
  PrintCurves(trace, report, page);
  page.Line();
  if (!report.growth) {
    return page.Paragraph(fmt::format(
        "{} did not grow; --counter explains the growth of another counter.", report.chosen));
  }
  PrintGrowth(trace, functions, *report.growth, report.limit, page);
}

void WriteCounterJson(const Trace& trace, const Functions& functions, const CounterReport& report,
                      Output& out) {
  JsonWriter json(out);
  json.BeginObject();
  json.Field("view", "counters");
  json.Field("unit", NameOf(Unit::kBytes));
  WriteProblems(trace.problems, json);
  json.Key("counters").BeginArray();
  for (const CounterCurve& curve :
       std::span(report.curves).first(std::min(report.limit, report.curves.size()))) {
    WriteCurve(trace, curve, json);
  }
  json.EndArray();
  json.Key("growth");
  if (report.growth) {
    WriteGrowth(trace, functions, *report.growth, report.limit, json);
  } else {
    json.Value(std::nullopt);
  }
  json.EndObject();
  json.Finish();
}

}  // namespace tracelode
