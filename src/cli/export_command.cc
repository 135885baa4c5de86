#include <fmt/core.h>

#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/trace_arguments.h"
#include "export/export_format.h"

namespace tracelode::cli {
namespace {

constexpr const char* kExportExamples =
    R"(  tracelode export trace.etl --format folded -o stacks.txt
  tracelode export trace.etl --format folded --metric wait --process node -o -)";

class ExportCommand : public Command {
 public:
  CommandSyntax Syntax() override {
    std::vector<Option> options = {
        {"--format", "F", "Required: " + ExportFormatNames(), &format_},
        {"-o,--output", "FILE", "Required: the file to write, or - for standard output", &output_},
    };
    arguments_.AddOptionsTo(options);
    return {"export", "Write a trace's stacks for another tool", kExportExamples, options};
  }

  void Run(const Console& console) override {
    if (!format_)
      throw UsageError(fmt::format("--format is required; choose from {}", ExportFormatNames()));
    const ExportFormat& format = FindExportFormat(*format_);
    if (!output_ || output_->empty())
      throw UsageError("-o is required: a file, or - for standard output");
    const Metric& metric = arguments_.ChosenMetric();
    const SelectionRequest request = arguments_.Request();
    RefuseToOverwriteTrace(*output_);

    const Trace trace = arguments_.Load(console);
    const Profile profile = BuildProfile(trace, metric, Selection(trace, request));
    if (*output_ == "-") {
      format.write(trace, profile, console.out);
    } else {
      FileOutput file(*output_);
      format.write(trace, profile, file);
      file.Commit();
    }
    console.out.Flush();
    for (const std::string& note : profile.notes) console.Tell(note);
    MentionProblems(trace, console);
  }

 private:
  void RefuseToOverwriteTrace(const std::string& output) const {
    for (const std::string& path : arguments_.paths()) {
      std::error_code ignored;
      if (std::filesystem::equivalent(AsPath(path), AsPath(output), ignored)) {
        throw UsageError(fmt::format("-o names {}, which is being read", path));
      }
    }
  }

  TraceArguments arguments_;
  std::optional<std::string> format_;
  std::optional<std::string> output_;
};

}  // namespace

std::unique_ptr<Command> MakeExportCommand() {
  return std::make_unique<ExportCommand>();
}

}  // namespace tracelode::cli
