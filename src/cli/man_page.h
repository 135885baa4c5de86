#pragma once

#include <span>
#include <string>

#include "cli/command.h"

namespace tracelode::cli {

// tracelode(1) in roff, from the same descriptions as --help.
std::string ManPage(std::span<const CommandSyntax> commands);

}  // namespace tracelode::cli
