#include "viewer/object_answers.h"

#include "analysis/objects/snapshot_choice.h"
#include "report/object_report.h"

namespace tracelode::viewer {

void ObjectAnswers::Write(const Query& query, JsonWriter& json) {
  constexpr size_t kMostClasses = 2000;
  constexpr size_t kMostPaths = 20;
  const std::vector<GraphSnapshot>& snapshots = trace_.graphs.snapshots;
  const auto numbered = [&](const std::string& key) -> const GraphSnapshot* {
    const int64_t number = query.Number(key, 1, std::ssize(snapshots), 0);
    return number == 0 ? nullptr : &snapshots[number - 1];
  };
  const GraphSnapshot* snapshot = numbered("snapshot");
  if (snapshot == nullptr) {
    const std::vector<const GraphSnapshot*> selected =
        SnapshotsOfSelection(trace_, Selection(trace_, query.Request(trace_)));
    if (selected.empty()) return json.Field("snapshot", std::nullopt);
    snapshot = selected.front();
  }
  if (!functions_) functions_.emplace(trace_);
  if (!heap_ || &heap_->snapshot != snapshot) heap_.emplace(*snapshot);
  ObjectQuestion question = {.since = numbered("since"),
                             .most_classes = kMostClasses,
                             .lists_internal_links = false,
                             .most_paths = kMostPaths};
  if (question.since != nullptr && question.since->time >= snapshot->time) question.since = nullptr;
  if (const std::string name = query.Text("retainers"); !name.empty()) question.retainers_of = name;
  WriteObjectReport(ObjectReport(trace_, *functions_, *heap_, question), json);
}

}  // namespace tracelode::viewer
