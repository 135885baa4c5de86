#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/command.h"

namespace tracelode::cli {

// Fills in the options of the command that `arguments` name, and returns it. Returns null if they
// asked for help or the version, which is then written to `out`. Throws a UsageError.
Command* ParseCommandLine(std::vector<std::string> arguments,
                          const std::vector<std::unique_ptr<Command>>& commands, Output& out);

}  // namespace tracelode::cli
