#include "cli/run.h"

#include <fmt/core.h>

#include <cstdlib>
#include <exception>
#include <new>

#include "base/error.h"
#include "base/text/terminal_text.h"
#include "base/text/text.h"
#include "cli/command_line.h"
#include "cli/completion.h"
#include "cli/man_page.h"

namespace tracelode::cli {
namespace {

enum ExitStatus { kDone = 0, kFailed = 1, kWrongUsage = 2 };

std::vector<std::unique_ptr<Command>> MakeCommands() {
  std::vector<std::unique_ptr<Command>> commands;
  commands.push_back(MakeRecordCommand());
  commands.push_back(MakeInfoCommand());
  commands.push_back(MakeReportCommand());
  commands.push_back(MakeAnnotateCommand());
  commands.push_back(MakeObjectsCommand());
  commands.push_back(MakeAddressSpaceCommand());
  commands.push_back(MakeViewCommand());
  commands.push_back(MakeExportCommand());
  commands.push_back(MakeDiffCommand());
  commands.push_back(MakeSqlCommand());
  commands.push_back(MakeSpeedometerCommand());
  commands.push_back(MakeSymbolizeCommand());
  commands.push_back(MakeDoctorCommand());
  commands.push_back(MakeTaskCommand());
  return commands;
}

// What the build and the shells ask of the program. Returns whether the arguments were such.
bool DescribeProgram(std::span<const std::string> arguments,
                     const std::vector<std::unique_ptr<Command>>& commands, Output& out) {
  if (arguments.empty()) return false;
  std::string_view first = arguments.front();
  const bool completes = TakePrefix(first, "--complete=");
  if (!completes && first != "--man-page") return false;
  std::vector<CommandSyntax> syntaxes;
  syntaxes.reserve(commands.size());
  for (const std::unique_ptr<Command>& command : commands) syntaxes.push_back(command->Syntax());
  out.Write(completes ? CompleteWord(first, arguments.subspan(1), syntaxes) : ManPage(syntaxes));
  return true;
}

int RunCommand(const std::vector<std::string>& arguments, const Console& console) {
  const std::vector<std::unique_ptr<Command>> commands = MakeCommands();
  Command* command = DescribeProgram(arguments, commands, console.out)
                         ? nullptr
                         : ParseCommandLine(arguments, commands, console.out);
  if (command != nullptr) command->Run(console);
  console.out.Flush();
  return command != nullptr ? command->status() : kDone;
}

// The JSON library allocates in a destructor, so running out of memory there cannot be caught.
[[noreturn]] void OnTerminate() {
  try {
    if (const std::exception_ptr cause = std::current_exception()) std::rethrow_exception(cause);
  } catch (const std::bad_alloc&) {
    static_cast<void>(std::fputs("tracelode: out of memory\n", stderr));
    std::_Exit(kFailed);
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "tracelode: %s\n", error.what()));
  }
  std::abort();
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
  std::set_terminate(OnTerminate);
  StreamOutput out(stdout, "the standard output");
  StreamOutput messages(stderr, "the standard error");
  return Run(arguments, {out, messages});
}

}  // namespace tracelode::cli
