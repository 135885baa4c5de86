#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace tracelode::cli {

// The whole program. `arguments` are UTF-8 and lack the program's name. Returns the exit status.
int Run(const std::vector<std::string>& arguments, const Console& console);

// The same, on the standard streams.
int Main(const std::vector<std::string>& arguments);

}  // namespace tracelode::cli
