#include "analysis/summary.h"
#include "cli/command.h"
#include "cli/trace_arguments.h"
#include "report/info.h"

namespace tracelode::cli {
namespace {

constexpr const char* kInfoExamples = R"(  tracelode info trace.etl.zip
  tracelode info trace.etl --process chrome --threads --modules
  tracelode info trace.etl --markers --from 2s --to 3s
  tracelode info kernel.etl user.etl --json)";

class InfoCommand : public Command {
 public:
  CommandSyntax Syntax() override {
    std::vector<Option> options = {
        {"--all", "", "List every process, provider and marker name", &listings_.all_rows},
        {"--threads", "", "List the threads", &listings_.threads},
        {"--modules", "", "List the modules, their identities and their symbols",
         &listings_.modules},
        {"--markers", "", "List each marker with its fields", &listings_.markers},
        {"--json", "", "Write JSON", &json_},
    };
    arguments_.AddOptionsTo(options);
    return {"info", "Show what a trace holds, and what is wrong with it", kInfoExamples, options};
  }

  void Run(const Console& console) override {
    arguments_.ChosenMetric();  // All metrics are counted, but flags that conflict are a mistake.
    arguments_.SkipDominatorStacks();
    const LoadedTrace loaded = arguments_.Load(
        console, listings_.markers ? StackOwners::kAllEvents : StackOwners::kWeighedEvents);
    const Trace& trace = loaded.trace();
    const Selection& selection = loaded.selection();
    const Summary summary = Summarise(trace, selection);
    if (json_) {
      WriteInfoJson(trace, summary, listings_, console.out);
    } else {
      Page page = Page::For(console.out);
      PrintInfo(trace, summary, listings_, page);
    }
  }

 private:
  TraceArguments arguments_;
  InfoListings listings_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeInfoCommand() {
  return std::make_unique<InfoCommand>();
}

}  // namespace tracelode::cli
