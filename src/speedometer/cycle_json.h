#pragma once

#include "base/json/json_value.h"
#include "speedometer/cycle_result.h"

namespace tracelode::speedometer {

inline std::vector<std::string> TextsOf(const json::Value& array) {
  std::vector<std::string> texts;
  for (const json::Value& text : json::Elements(array)) texts.emplace_back(json::TextOf(text));
  return texts;
}

// The page's message has the first of the keys of a cycle's file.
inline CycleResult ReadCycleResult(const json::Value& object) {
  using json::Member;
  const auto text = [&](const char* key) { return std::string(json::TextOf(Member(object, key))); };
  const auto number = [&](const char* key) {
    return json::WholeNumberOf(Member(object, key)).value_or(0);
  };
  CycleResult result = {.benchmark = text("benchmark"),
                        .version = text("version"),
                        .user_agent = text("user_agent"),
                        .window = text("window"),
                        .shown_score = text("shown_score"),
                        .command = TextsOf(Member(object, "command")),
                        .recorder_additions = TextsOf(Member(object, "recorder_additions")),
                        .scored_intervals = number("scored_intervals"),
                        .missing_intervals = number("missing_intervals"),
                        .inexact_intervals = number("inexact_intervals"),
                        .clock_error = json::ScaledNumberOf(Member(object, "clock_error_ns"), 1)};
  if (const json::Value& score = Member(object, "profiled_score"); score.is_number())
    result.profiled_score = score.get<double>();
  for (const json::Value& entry : json::Elements(Member(object, "metrics"))) {
    PageMetric& metric = result.metrics.emplace_back();
    metric.name = json::TextOf(Member(entry, "name"));
    metric.unit = json::TextOf(Member(entry, "unit"));
    for (const json::Value& value : json::Elements(Member(entry, "values"))) {
      if (value.is_number()) metric.values.push_back(value.get<double>());
    }
  }
  return result;
}

}  // namespace tracelode::speedometer
