#include <fmt/core.h>

#include "analysis/objects/snapshot_choice.h"
#include "base/error.h"
#include "cli/command.h"
#include "cli/object_output.h"
#include "cli/problem_line.h"
#include "cli/trace_arguments.h"
#include "cli/values.h"

namespace tracelode::cli {
namespace {

constexpr const char* kObjectsExamples = R"(  tracelode objects app.heapsnapshot
  tracelode objects trace.tlode --retainers 'Detached *'
  tracelode objects trace.tlode --since warm --process node
  tracelode objects trace.tlode --since before --until after)";

class ObjectsCommand : public Command {
 public:
  CommandSyntax Syntax() override {
    std::vector<Option> options = {
        {"--retainers", "CLASS", "Retaining paths of a class or function; globs work", &retainers_},
        {"--at", "S", "The snapshot, by number or name (default: the last)", &at_},
        {"--since", "S", "Only the objects that are new since that snapshot", &since_},
        {"--until", "S", "With --since: only objects created before snapshot S", &until_},
        {"--limit", "N", "Classes; 0 is all (default: 20, all in JSON)", &limit_},
        {"--paths", "N", "Paths; 0 is all (default: 3, 100 in JSON)", &paths_},
        {"--json", "", "Write JSON", &json_},
    };
    arguments_.AddOptionsTo(options);
    return {"objects", "Show what retains the objects in a JavaScript heap", kObjectsExamples,
            options};
  }

  void Run(const Console& console) override {
    if (arguments_.chooses_metric()) throw UsageError("'objects' takes no metric");
    if (until_ && !since_) throw UsageError("--until goes with --since");
    ObjectQuestion question = {
        .retainers_of = retainers_,
        .most_classes = ParseLimit(limit_.value_or(json_ ? "0" : "20")),
        .lists_internal_links = json_ || limit_ == "0",
        .most_paths = ParseLimit(paths_.value_or(json_ ? "100" : "3"), "--paths")};
    arguments_.SkipDominatorStacks();
    const LoadedTrace loaded = arguments_.Load(console, StackOwners::kWeighedEvents);
    const Trace& trace = loaded.trace();
    const Selection& selection = loaded.selection();
    const std::vector<const GraphSnapshot*> latest = SnapshotsOfSelection(trace, selection);
    if (latest.empty()) {
      MentionProblems(trace.problems, console);
      throw Error(ExplainLackOfSnapshots(trace));
    }
    const GraphSnapshot* last = latest.front();
    if (since_) {
      // Only the snapshots of one heap tell which objects are new.
      const GraphSnapshot& first = FindSnapshot(trace, selection, *since_, last->thread);
      for (const GraphSnapshot* later : latest) {
        if (later->thread == first.thread && later->time > first.time) last = later;
      }
      if (!at_ && last->time <= first.time) {
        throw Error(fmt::format("no snapshot follows '{}' in the heap of {}", *since_,
                                trace.ThreadInProcess(first.thread)));
      }
    }
    const GraphSnapshot& snapshot =
        at_ ? FindSnapshot(trace, selection, *at_, last->thread) : *last;
    if (since_) question.since = &FindSnapshot(trace, selection, *since_, snapshot.thread);
    if (until_) question.until = &FindSnapshot(trace, selection, *until_, snapshot.thread);
    CheckOrder(question, snapshot);
    WriteObjects(trace, snapshot, question, json_, console);
    if (!json_ && !at_ && !since_ && trace.graphs.snapshots.size() > 1) {
      Page page = Page::For(console.out);
      page.Line();
      PrintSnapshotList(trace, page);
      page.Paragraph("--at chooses another snapshot, and --since shows what is new.",
                     Style::kFaint);
    }
    MentionProblems(trace.problems, console);
  }

 private:
  static void CheckOrder(const ObjectQuestion& question, const GraphSnapshot& last) {
    if (question.since == nullptr) return;
    const GraphSnapshot& next = question.until == nullptr ? last : *question.until;
    if (question.since->time >= next.time || next.time > last.time)
      throw Error("the snapshots of --since, --until and --at must follow one another");
  }

  TraceArguments arguments_;
  std::optional<std::string> retainers_;
  std::optional<std::string> at_;
  std::optional<std::string> since_;
  std::optional<std::string> until_;
  std::optional<std::string> limit_;
  std::optional<std::string> paths_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeObjectsCommand() {
  return std::make_unique<ObjectsCommand>();
}

}  // namespace tracelode::cli
