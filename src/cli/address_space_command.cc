#include <fmt/core.h>

#include "base/error.h"
#include "base/text/units.h"
#include "cli/command.h"
#include "cli/problem_line.h"
#include "cli/trace_arguments.h"
#include "cli/values.h"
#include "report/address_space_report.h"

namespace tracelode::cli {
namespace {

constexpr const char* kAddressSpaceExamples = R"(  tracelode address-space trace.tlode
  tracelode address-space trace.etl --process firefox --to 90s
  tracelode address-space trace.etl --process 1234 --space 4G --limit 0)";

uint64_t ParseSpace(const std::string& text) {
  const std::optional<int64_t> bytes = ParseByteCount(text);
  if (bytes.value_or(0) == 0)
    throw UsageError(fmt::format("--space needs a size such as 4G, not '{}'", text));
  return *bytes;
}

class AddressSpaceCommand : public Command {
 public:
  CommandSyntax Syntax() override {
    std::vector<Option> options = {
        {"--limit", "N", "Rows in a list; 0 is all (default: 10, all in JSON)", &limit_},
        {"--space", "SIZE", "Address-space size, as in 4G (default: inferred)", &space_},
        {"--json", "", "Write JSON", &json_},
    };
    arguments_.AddOptionsTo(options);
    return {"address-space", "Show virtual-memory regions and fragmentation", kAddressSpaceExamples,
            options};
  }

  void Run(const Console& console) override {
    // It shows both of its own metrics, but flags that conflict are a mistake.
    arguments_.ChosenMetric(kVmReservedMetric);
    const size_t limit = ParseLimit(limit_.value_or(json_ ? "0" : "10"));
    const std::optional<uint64_t> space =
        space_ ? std::optional(ParseSpace(*space_)) : std::nullopt;
    const LoadedTrace loaded = arguments_.Load(console, StackOwners::kWeighedEvents);
    const Trace& trace = loaded.trace();
    const Selection& selection = loaded.selection();
    const std::vector<SpaceView> views = ViewAddressSpaces(trace, selection, space);
    if (json_) {
      WriteAddressSpaceJson(trace, views, limit, console.out);
    } else {
      Page page = Page::For(console.out);
      PrintAddressSpaces(trace, views, limit, page);
    }
    MentionProblems(trace.problems, console);
  }

 private:
  TraceArguments arguments_;
  std::optional<std::string> limit_;
  std::optional<std::string> space_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeAddressSpaceCommand() {
  return std::make_unique<AddressSpaceCommand>();
}

}  // namespace tracelode::cli
