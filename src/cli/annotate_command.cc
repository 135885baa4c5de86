#include <fmt/core.h>

#include "base/error.h"
#include "base/text/units.h"
#include "cli/command.h"
#include "cli/problem_line.h"
#include "cli/trace_arguments.h"
#include "cli/values.h"
#include "report/annotate.h"

namespace tracelode::cli {
namespace {

constexpr const char* kAnnotateExamples = R"(  tracelode annotate parseLine trace.tlode
  tracelode annotate parseLine trace.tlode --asm
  tracelode annotate 'Cache::Insert' trace.tlode --metric heap-live
  tracelode annotate Reflow trace.etl --symbols out --source 'C:\b\src=.')";

class AnnotateCommand : public Command {
 public:
  CommandSyntax Syntax() override {
    std::vector<Option> options = {
        {"FUNCTION", "", "A name, a glob or part of a name", &function_},
        {"--asm", "", "Show machine instructions", &assembly_},
        {"--context", "N|all",
         "Rows of context around each costly row (default:\n"
         "all of a short function)",
         &context_},
        {"--limit", "N", "Blocks of machine code; 0 is all (default: 5, all in\nJSON)", &limit_},
        {"--json", "", "Write JSON", &json_}};
    arguments_.AddOptionsTo(options);
    arguments_.AddSourceOptionTo(options);
    return {"annotate", "Show a function's cost by source line or instruction", kAnnotateExamples,
            options};
  }

  void Run(const Console& console) override {
    if (function_.value_or("").empty()) throw UsageError("name a function");
    if (limit_ && !assembly_) throw UsageError("--limit goes with --asm");
    AnnotateRequest request = {.metric = arguments_.ChosenMetric(),
                               .function = function_.value_or(""),
                               .as_assembly = assembly_,
                               .as_json = json_,
                               .context = Context(),
                               .most_blocks = ParseLimit(limit_.value_or(json_ ? "0" : "5"))};
    const SourcePath sources = arguments_.Sources();
    const LoadedTrace loaded = arguments_.Load(console, StackOwners::kWeighedEvents);
    request.metric = arguments_.ChosenMetric(loaded.trace());
    WriteAnnotation(loaded.trace(), loaded.selection(), {loaded.symbol_path(), sources}, request,
                    console.out);
    MentionProblems(loaded.trace().problems, console);
  }

 private:
  std::optional<size_t> Context() const {
    if (context_ == "all" || (!context_ && json_ && assembly_)) return SIZE_MAX;
    if (!context_) return std::nullopt;
    if (const std::optional<uint64_t> rows = ParseDecimal(*context_)) return *rows;
    throw UsageError(fmt::format("--context is a number or all, not '{}'", *context_));
  }

  TraceArguments arguments_;
  std::optional<std::string> function_;
  bool assembly_ = false;
  std::optional<std::string> context_;
  std::optional<std::string> limit_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeAnnotateCommand() {
  return std::make_unique<AnnotateCommand>();
}

}  // namespace tracelode::cli
