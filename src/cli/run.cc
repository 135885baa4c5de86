#include "cli/run.h"

#include <fmt/core.h>

#include <exception>
#include <new>

#include "base/error.h"
#include "base/terminal_text.h"
#include "cli/command_line.h"

namespace tracelode::cli {
namespace {

enum ExitStatus { kDone = 0, kFailed = 1, kWrongUsage = 2 };

int RunCommand(const std::vector<std::string>& arguments, const Console& console) {
  std::vector<std::unique_ptr<Command>> commands;
  commands.push_back(MakeRecordCommand());
  commands.push_back(MakeInfoCommand());
  commands.push_back(MakeReportCommand());
  commands.push_back(MakeAddressSpaceCommand());
  commands.push_back(MakeViewCommand());
  commands.push_back(MakeExportCommand());
  commands.push_back(MakeDiffCommand());
  commands.push_back(MakeSqlCommand());
  commands.push_back(MakeSpeedometerCommand());
  commands.push_back(MakeSymbolizeCommand());
  commands.push_back(MakeDoctorCommand());
  commands.push_back(MakeTaskCommand());
  Command* command = ParseCommandLine(arguments, commands, console.out);
  if (command != nullptr) command->Run(console);
  console.out.Flush();
  return command != nullptr ? command->status() : kDone;
}

}  // namespace

void Console::Tell(std::string_view message) const {
  try {
    messages.Write(fmt::format("tracelode: {}\n", Printable(message)));
    messages.Flush();
  } catch (const Error&) {
    // There is nowhere left to report this, and the command's data may still be wanted.
  }
}

int Run(const std::vector<std::string>& arguments, const Console& console) {
  try {
    return RunCommand(arguments, console);
  } catch (const UsageError& error) {
    console.Tell(fmt::format("{} (see --help)", error.what()));
    return kWrongUsage;
  } catch (const std::bad_alloc&) {
    console.Tell("out of memory");
  } catch (const std::exception& error) {
    console.Tell(error.what());
  }
  return kFailed;
}

int Main(const std::vector<std::string>& arguments) {
  StreamOutput out(stdout, "the standard output");
  StreamOutput messages(stderr, "the standard error");
  return Run(arguments, {out, messages});
}

}  // namespace tracelode::cli
