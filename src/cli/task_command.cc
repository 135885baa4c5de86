#include <fmt/core.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/values.h"
#include "record/request.h"
#include "record/scheduled_task.h"

namespace tracelode::cli {
namespace {

class TaskCommand : public Command {
 public:
  CommandSyntax Syntax() override {
    return {"task",
            "On Windows, let an ordinary account record",
            "  tracelode task install --account ci-worker\n  tracelode task remove",
            {WithChoices({"ACTION", "", "install or remove; the task itself runs serve", &action_},
                         {"install", "remove"}),
             {"--account", "NAME", "The user or group that may record", &account_},
             {"--max-duration", "T", "The longest recording allowed (default: 30min)", &duration_},
             {"--max-size", "SIZE", "The largest .etl file allowed (default: 8G)", &size_}}};
  }

  void Run(const Console& console) override {
    const std::string action = action_.size() == 1 ? action_.front() : "";
    if (action == "remove") return console.Tell(record::RemoveTask());
    if (action != "install" && action != "serve") throw UsageError("say install or remove");
    if (!account_) throw UsageError("--account is required");
    constexpr TimeNs kLongest = TimeNs{24} * 3600 * 1'000'000'000;
    const record::TaskLimits limits = {ParseTime("--max-duration", duration_.value_or("30min")),
                                       ParseSizeLimit(size_.value_or("8G"))};
    if (limits.duration == 0 || limits.duration > kLongest) {
      throw UsageError("--max-duration must be above zero, and at most 24h");
    }
    if (action == "serve") return record::RunTask(*account_, limits);
    console.Tell(record::InstallTask(*account_, limits));
  }

 private:
  std::vector<std::string> action_;
  std::optional<std::string> account_;
  std::optional<std::string> duration_;
  std::optional<std::string> size_;
};

}  // namespace

std::unique_ptr<Command> MakeTaskCommand() {
  return std::make_unique<TaskCommand>();
}

}  // namespace tracelode::cli
