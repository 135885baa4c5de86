#include "report/json_parts.h"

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
