#include "report/json_parts.h"

#include <fmt/core.h>

#include <vector>

namespace tracelode {

std::optional<std::string_view> TextOrNull(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

void WriteProblems(const ProblemList& problems, JsonWriter& json) {
  json.Key("problems").BeginArray();
  for (const Problem& problem : problems) {
    json.BeginObject();
    json.Field("kind", problem.kind);
    json.Field("count", problem.count);
    json.Field("message", problem.Message());
    json.EndObject();
  }
  json.EndArray();
}

void WriteWeight(std::string_view key, const Metric& metric, Weight weight, JsonWriter& json) {
  const auto write_part = [&](std::string_view name, int64_t amount) {
    json.Field(fmt::format("{}_{}_{}", key, name, NameOf(metric.detail_unit)), amount);
  };
  json.Field(key, weight.value);
  if (metric.detail_name.empty()) return;
  if (metric.weighs_samples()) {
    json.Field(fmt::format("{}_time_ns", key), metric.TimeOf(weight));
    json.Field(fmt::format("{}_samples", key), metric.SamplesOf(weight));
    return;
  }
  if (metric.unit == Unit::kBytes || metric.detail_unit == Unit::kEvents) {
    json.Field(fmt::format("{}_{}", key, metric.detail_name), weight.detail);
    json.Field(fmt::format("{}_error", key), weight.Error());
    return;
  }
  if (!metric.remainder_name.empty())
    write_part(metric.remainder_name, weight.value - weight.detail);
  write_part(metric.detail_name, weight.detail);
}

void BeginReport(std::string_view view, const Trace& trace, const Metric& metric, Weight total,
                 const std::vector<std::string>& notes, JsonWriter& json) {
  json.BeginObject();
  json.Field("view", view);
  json.Field("metric", metric.name);
  json.Field("unit", NameOf(metric.unit));
  WriteWeight("total", metric, total, json);
  json.List("notes", notes);
  WriteProblems(trace.problems, json);
}

void EndReport(JsonWriter& json) {
  json.EndObject();
  json.Finish();
}

void WriteFunction(const FunctionInfo& function, JsonWriter& json) {
  json.Field("label", function.label);
  json.Field("name", function.name);
  json.Field("kind", NameOf(function.kind));
  if (!function.module.empty()) json.Field("module", function.module);
  if (!function.url.empty()) json.Field("url", function.url);
  if (!function.file.empty()) json.Field("file", function.file);
  if (function.line != 0) json.Field("line", function.line);
  if (function.column != 0) json.Field("column", function.column);
  if (!function.definition.empty()) json.Field("definition", function.definition);
  if (function.is_folded) json.Field("folded", true);
}

void WriteStack(const Functions& functions, StackIndex stack, JsonWriter& json) {
  if (!stack.valid()) return json.Field("stack", std::nullopt);
  std::vector<FunctionIndex> path;
  functions.ForEachIn(stack, [&](FunctionIndex function) { path.push_back(function); });
  json.Key("stack").BeginArray();
  for (auto function = path.rbegin(); function != path.rend(); ++function) {
    json.Value(functions.Describe(*function).label);
  }
  json.EndArray();
}

void WriteThread(std::string_view key, const Trace& trace, ThreadIndex index, JsonWriter& json) {
  if (!index.valid()) return json.Field(key, std::nullopt);
  const Thread& thread = trace.threads[index];
  json.Key(key).BeginObject();
  json.Field("pid", trace.processes[thread.process].pid);
  json.Field("process", trace.ProcessName(thread.process));
  json.Field("role", TextOrNull(trace.strings[trace.processes[thread.process].role]));
  json.Field("site", TextOrNull(trace.strings[trace.processes[thread.process].site]));
  json.Field("tid", thread.tid);
  json.Field("thread", TextOrNull(trace.strings[thread.name]));
  json.EndObject();
}

}  // namespace tracelode
