#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cli/command.h"

namespace tracelode::cli {

// The answer to 'tracelode --complete=WORD EARLIER-WORDS...', which the scripts in packaging/ ask.
// Its first line is "files", "command" or "words". Each word follows on a line of its own, with a
// tab and what it means.
std::string CompleteWord(std::string_view word, std::span<const std::string> earlier,
                         std::span<const CommandSyntax> commands);

}  // namespace tracelode::cli
