#include "report/task_report.h"

#include <fmt/format.h>

#include "base/containers/search.h"
#include "base/text/units.h"
#include "report/json_parts.h"
#include "report/text_parts.h"

namespace tracelode {
namespace {

// As "Layout 120.0 ms, Style 30.0 ms", without the parts that hardly count.
std::string DescribeParts(const LongTask& task) {
  constexpr TimeNs kSmallestShare = 50;
  Breakdown parts = task.labels;
  parts.push_back({std::string(kOffCpu), {task.off_cpu}});
  SortBy(parts, [](const NamedWeight& part) { return -part.weight.value; });
  std::vector<std::string> texts;
  for (const auto& [name, weight] : parts) {
    if (weight.value > (task.slice->time.end - task.slice->time.begin) / kSmallestShare)
      texts.push_back(fmt::format("{} {}", name, FormatDuration(weight.value)));
  }
  return fmt::format("{}", fmt::join(texts, ", "));
}

}  // namespace

void PrintTaskReport(const Trace& trace, const Functions& functions, const LongTasks& tasks,
                     Page& page) {
  constexpr size_t kIndent = 2;
  if (tasks.longest.empty()) {
    page.Paragraph(
        "No task in this selection. Tasks are events of Chromium and Firefox, and Firefox reports "
        "only those of main threads that take over 50 ms.");
    return;
  }
  page.Paragraph(fmt::format("tasks: {}, the longest first", FormatCount(tasks.count)),
                 Style::kStrong);
  for (const LongTask& task : tasks.longest) {
    const TimeRange time = task.slice->time;
    page.Line();
    page.Paragraph(
        fmt::format("{} at {} on {}", FormatDuration(time.end - time.begin),
                    FormatTimestamp(time.begin), trace.ThreadInProcess(task.slice->thread)),
        Style::kStrong);
    page.Paragraph(DescribeParts(task), Style::kPlain, kIndent);
    if (task.script.valid())
      page.Paragraph("Script: " + functions.Describe(task.script).label, Style::kPlain, kIndent);
    if (!task.entry.empty()) page.Paragraph("Entered by " + task.entry, Style::kFaint, kIndent);
  }
  if (tasks.count > tasks.longest.size()) page.Line();
  PrintOmitted(tasks.count - tasks.longest.size(), "more task", page);
}

void WriteTaskJson(const Trace& trace, const Functions& functions, const LongTasks& tasks,
                   Output& out) {
  JsonWriter json(out);
  json.BeginObject();
  json.Field("view", "tasks");
  WriteProblems(trace.problems, json);
  json.Field("task_count", tasks.count);
  json.Objects("tasks", tasks.longest, [&](const LongTask& task) {
    json.Field("start_ns", task.slice->time.begin);
    json.Field("duration_ns", task.slice->time.end - task.slice->time.begin);
    WriteThread("thread", trace, task.slice->thread, json);
    json.Field("off_cpu_ns", task.off_cpu);
    json.Objects("labels", task.labels, [&](const NamedWeight& row) {
      json.Field("name", row.name);
      json.Field("time_ns", row.weight.value);
    });
    json.Field("script", task.script.valid() ? std::optional(functions.Describe(task.script).label)
                                             : std::nullopt);
    json.Field("entry", TextOrNull(task.entry));
  });
  json.EndObject();
  json.Finish();
}

}  // namespace tracelode
