#include "cli/command.h"
#include "cli/problem_line.h"
#include "cli/trace_arguments.h"
#include "cli/viewer_arguments.h"
#include "viewer/trace_server.h"

namespace tracelode::cli {
namespace {

constexpr const char* kViewExamples = R"(  tracelode view trace.tlode
  tracelode view trace.etl.zip --symbols microsoft --process firefox
  tracelode view trace.tlode --metric heap-retained --from 2s --no-open)";

class ViewCommand : public Command {
 public:
  CommandSyntax Syntax() override {
    std::vector<Option> options;
    viewer_.AddOptionsTo(options);
    arguments_.AddOptionsTo(options);
    arguments_.AddSourceOptionTo(options);
    return {"view", "Explore a trace in your browser", kViewExamples, options};
  }

  void Run(const Console& console) override {
    const uint16_t port = viewer_.Port();
    const Metric metric = arguments_.ChosenMetric();
    const SourcePath sources = arguments_.Sources();
    const LoadedTrace loaded = arguments_.Load(console, StackOwners::kWholeTrace);
    const Trace& trace = loaded.trace();
    const Selection& selection = loaded.selection();
    MentionProblems(trace.problems, console);
    const Metric* first_shown = arguments_.chooses_metric() ? &metric : nullptr;
    viewer_.Show(viewer::ServeTrace(trace, selection, first_shown, arguments_.RulesOrDefault(),
                                    {loaded.symbol_path(), sources}, port),
                 console);
  }

 private:
  TraceArguments arguments_;
  ViewerArguments viewer_;
};

}  // namespace

std::unique_ptr<Command> MakeViewCommand() {
  return std::make_unique<ViewCommand>();
}

}  // namespace tracelode::cli
