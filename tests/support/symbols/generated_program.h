#pragma once

#include <cstdint>
#include <string>

// Builds a C++ program with many nested inlined calls. It needs no library, so it can be built for
// Windows without its SDK.
namespace tracelode::test {

struct ProgramShape {
  int units = 3;
  int functions_per_unit = 40;
};

// Both leave their files in `folder`, and return the program's path.

// `architecture` is x86_64, i686 or aarch64. The symbols are in program.pdb.
std::string BuildPeProgram(const std::string& folder, const ProgramShape& shape,
                           const std::string& architecture, const std::string& link_flags = "");
// `compiler` is a command with its flags.
std::string BuildElfProgram(const std::string& folder, const ProgramShape& shape,
                            const std::string& compiler);

}  // namespace tracelode::test
