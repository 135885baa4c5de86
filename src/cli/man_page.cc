#include "cli/man_page.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text/text.h"
#include "base/version.h"

namespace tracelode::cli {
namespace {

constexpr const char* kManPageEnd = R"(.SH EXIT STATUS
0 when done, whether or not the trace has problems; 1 after a failure; 2 for wrong usage; 3 when
\fBdiff\fR finds a regression above its limit.
\fBrecord\fR exits with the status of the command that it ran.
.SH ENVIRONMENT
.TP
.BR _NT_SYMBOL_PATH ", " DEBUGINFOD_URLS
More places for symbols.
No server is contacted unless one of these or \fB\-\-symbols\fR names it.
.TP
.B TRACELODE_SYMBOL_CACHE
Where downloaded symbols are kept, in place of \fI~/.cache/tracelode/symbols\fR.
.TP
.B TMPDIR
Where large archives are unpacked, and where a recording keeps its working files.
.TP
.B BROWSER
The program that opens the viewer.
.TP
.BR COLUMNS ", " NO_COLOR
The width and colour of text on a terminal.
.SH SEE ALSO
The manual, which starts at \fIshare/doc/tracelode/README.md\fR under the installation's prefix.
)";

// Whole lines of text, none of which roff takes for a request.
std::string RoffLines(std::string_view text) {
  std::string roff;
  while (!text.empty()) {
    roff += "\\&";
    for (const char character : TakeUntil(text, '\n')) {
      if (character == '\\') {
        roff += "\\e";
      } else if (character == '\'') {
        roff += "\\(aq";
      } else if (character == '-') {
        roff += "\\-";
      } else {
        roff += character;
      }
    }
    roff += '\n';
  }
  return roff;
}

std::string RoffOption(const Option& option) {
  std::string head = option.names;
  if (const size_t comma = head.find(','); comma != std::string::npos) head.insert(comma + 1, " ");
  const bool has_gap = !option.value_name.empty() && option.implied_value.empty();
  return fmt::format(".TP\n.B\n{}{}", RoffLines(head + (has_gap ? " " : "") + option.value_name),
                     RoffLines(option.help));
}

// Many commands have these groups alike, so each has a section of its own.
bool IsSharedGroup(const std::string& group) {
  return group == "Selection" || group == "Symbols";
}

std::string RoffCommand(const CommandSyntax& command) {
  std::string usage = fmt::format("tracelode {} [OPTIONS]", command.name);
  std::string options;
  std::set<std::string> shared;
  for (const Option& option : command.options) {
    if (option.is_positional()) usage += " " + option.names;
    if (IsSharedGroup(option.group)) {
      shared.insert(AsciiUpper(option.group));
    } else {
      const bool is_for_windows = option.group == "Windows";
      options += RoffOption(option) + (is_for_windows ? "(Windows)\n" : "");
    }
  }
  if (command.trailing_words != nullptr) usage += " [-- COMMAND...]";
  std::string roff =
      fmt::format(".SS\n{}{}{}.PP\n", RoffLines(usage), RoffLines(command.summary + "."), options);
  for (const std::string& group : shared) roff += fmt::format("See also {}.\n", group);
  return roff + fmt::format("Examples:\n.PP\n.EX\n{}.EE\n", RoffLines(command.examples));
}

}  // namespace

std::string ManPage(std::span<const CommandSyntax> commands) {
  std::string page = fmt::format(
      ".TH TRACELODE 1 \"\" \"Tracelode {}\"\n.nh\n.ad l\n"
      ".SH NAME\ntracelode \\- profile browsers, JavaScript runtimes and native programs\n"
      ".SH SYNOPSIS\n.B tracelode\n.I COMMAND\n.RI [ ARGUMENTS ]\n"
      ".SH DESCRIPTION\n{}.SH COMMANDS\n",
      kVersion, RoffLines(kProgramDescription));
  for (const CommandSyntax& command : commands) page += RoffCommand(command);

  const auto report =
      std::find_if(commands.begin(), commands.end(),
                   [](const CommandSyntax& command) { return command.name == "report"; });
  std::string group;
  for (const Option& option : report->options) {
    if (!IsSharedGroup(option.group)) continue;
    if (std::exchange(group, option.group) != option.group)
      page += fmt::format(".SH {}\n", AsciiUpper(group));
    page += RoffOption(option);
  }
  return page + kManPageEnd;
}

}  // namespace tracelode::cli
