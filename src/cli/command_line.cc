// The only file that includes CLI11, which is slow to compile.
#include "cli/command_line.h"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "base/error.h"
#include "base/version.h"

namespace tracelode::cli {
namespace {

constexpr const char* kExamples = R"(Examples:
  tracelode record --report -- node app.js
  tracelode info trace.etl.zip
  tracelode report trace.etl --process firefox --tree
  tracelode export kernel.etl user.etl --format folded -o stacks.txt
  tracelode export trace.etl --symbols microsoft --format tlode -o named.tlode

'tracelode COMMAND --help' describes a command.
Exit status: 0 success, 1 failure, 2 wrong usage, 3 diff --fail-above found a
regression. record exits with the status of the command that it ran.)";

class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter() { column_width(26); }

  // Without CLI11's marks for required and repeated options: the descriptions say that.
  std::string make_option_opts(const CLI::Option* option) const override {
    const std::string type = option->get_type_name();
    return type.empty() || type.starts_with("[=") ? type : " " + type;
  }
};

void AddOption(CLI::App& app, const Option& option) {
  const bool is_positional = option.is_positional();
  CLI::Option* added = nullptr;
  if (bool* const* flag = std::get_if<bool*>(&option.target)) {
    added = app.add_flag(option.names, **flag, option.help);
  } else if (const auto* single = std::get_if<std::optional<std::string>*>(&option.target)) {
    added = app.add_option_function<std::string>(
        option.names, [target = *single](const std::string& value) { *target = value; },
        option.help);
  } else {
    added = app.add_option(option.names, *std::get<std::vector<std::string>*>(option.target),
                           option.help);
    // "--process a b.etl" names one process and a trace.
    added->allow_extra_args(is_positional);
  }
  if (!option.implied_value.empty()) added->expected(0, 1)->default_str(option.implied_value);
  added->required(is_positional)->type_name(option.value_name)->group(option.group);
}

std::vector<std::string> TakeTrailingWords(std::vector<std::string>& arguments) {
  const auto dashes = std::find(arguments.begin(), arguments.end(), "--");
  if (dashes == arguments.end()) return {};
  std::vector<std::string> words(dashes + 1, arguments.end());
  arguments.erase(dashes, arguments.end());
  return words;
}

void RejectUnknownCommand(const std::string& word, const std::vector<std::string>& names) {
  if (word.starts_with('-') || std::find(names.begin(), names.end(), word) != names.end()) return;
  throw UsageError(
      fmt::format("there is no command '{}'; choose from {}", word, fmt::join(names, ", ")));
}

}  // namespace

Command* ParseCommandLine(std::vector<std::string> arguments,
                          const std::vector<std::unique_ptr<Command>>& commands, Output& out) {
  CLI::App app(kProgramDescription, "tracelode");
  app.formatter(std::make_shared<HelpFormatter>());
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.allow_windows_style_options(false);
  app.set_help_flag("-h,--help", "Show this help");
  app.set_version_flag("--version", fmt::format("tracelode {}", kVersion), "Show the version");
  app.footer(kExamples);
  app.require_subcommand(0, 1);

  std::vector<std::string> names;
  bool takes_command = false;
  for (const std::unique_ptr<Command>& command : commands) {
    const CommandSyntax syntax = command->Syntax();
    CLI::App* parser = app.add_subcommand(syntax.name, syntax.summary);
    parser->group("Commands")->footer("Examples:\n" + syntax.examples);
    for (const Option& option : syntax.options) AddOption(*parser, option);
    names.push_back(syntax.name);
    if (syntax.trailing_words != nullptr && !arguments.empty() &&
        arguments.front() == syntax.name) {
      *syntax.trailing_words = TakeTrailingWords(arguments);
      takes_command = true;
    }
  }

  if (!arguments.empty() && arguments.front() == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  if (!arguments.empty()) RejectUnknownCommand(arguments.front(), names);
  try {
    std::reverse(arguments.begin(), arguments.end());  // As CLI11 wants them.
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    out.Write(app.help() + "\n");
    return nullptr;
  } catch (const CLI::CallForVersion& version) {
    out.Write(fmt::format("{}\n", version.what()));
    return nullptr;
  } catch (const CLI::ExtrasError& error) {
    throw UsageError(
        fmt::format("{}{}", error.what(), takes_command ? "; a command goes after --" : ""));
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }

  for (size_t i = 0; i < commands.size(); ++i) {
    if (app.got_subcommand(names[i])) return commands[i].get();
  }
  throw UsageError(fmt::format("name a command: {}", fmt::join(names, ", ")));
}

}  // namespace tracelode::cli
