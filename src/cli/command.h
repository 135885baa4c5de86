#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/io/output.h"

namespace tracelode::cli {

// Data goes to `out`; progress and messages go to `messages`.
struct Console {
  Output& out;
  Output& messages;

  // One line on `messages`, in the program's name.
  void Tell(std::string_view message) const;
};

// A flag, an option with a value, or an option that may repeat, by the type of its target. A name
// without dashes makes it the required positional arguments.
struct Option {
  std::string names;
  std::string value_name;
  std::string help;
  std::variant<bool*, std::optional<std::string>*, std::vector<std::string>*> target;
  std::string group = "Options";
  std::string implied_value;         // If there is one, the value may be left out.
  std::vector<std::string> choices;  // For a shell to offer.

  bool is_positional() const { return !names.starts_with('-'); }
  bool is_flag() const { return std::holds_alternative<bool*>(target); }
};

inline Option WithChoices(Option option, std::vector<std::string> choices) {
  option.choices = std::move(choices);
  return option;
}

struct CommandSyntax {
  std::string name;
  std::string summary;
  std::string examples;
  std::vector<Option> options;
  std::vector<std::string>* trailing_words = nullptr;  // Takes all that follows "--".
};

// How the program as a whole is described, in --help and in the manual page.
constexpr const char* kProgramDescription =
    "Tracelode shows where a program's time and memory went. It records on Linux and\n"
    "Windows. On any system it reads ETW traces, perf.data, the profiles of Firefox,\n"
    "Chromium and V8, and its own .tlode files.";

// An instance holds the values of its options, and runs once. It fails by throwing an Error.
class Command {
 public:
  virtual ~Command() = default;
  virtual CommandSyntax Syntax() = 0;
  virtual void Run(const Console& console) = 0;
  // The exit status, after Run().
  virtual int status() const { return 0; }
};

std::unique_ptr<Command> MakeRecordCommand();
std::unique_ptr<Command> MakeDoctorCommand();
std::unique_ptr<Command> MakeTaskCommand();
std::unique_ptr<Command> MakeInfoCommand();
std::unique_ptr<Command> MakeReportCommand();
std::unique_ptr<Command> MakeAnnotateCommand();
std::unique_ptr<Command> MakeObjectsCommand();
std::unique_ptr<Command> MakeAddressSpaceCommand();
std::unique_ptr<Command> MakeViewCommand();
std::unique_ptr<Command> MakeExportCommand();
std::unique_ptr<Command> MakeDiffCommand();
std::unique_ptr<Command> MakeSqlCommand();
std::unique_ptr<Command> MakeSpeedometerCommand();
std::unique_ptr<Command> MakeSymbolizeCommand();

}  // namespace tracelode::cli
