#pragma once

#include <cstddef>
#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

// Compares 'tracelode symbolize' with llvm-symbolizer.
namespace tracelode::test {

struct NamedLine {
  std::string function;  // Empty if the offset has no name.
  std::string file;
  int64_t line = 0;
};

using InlineChain = std::vector<NamedLine>;  // Innermost first.

std::ostream& operator<<(std::ostream& out, const NamedLine& line);

// Random offsets in the program's .text, a line each, in a file. Returns its path.
std::string WriteSeededOffsets(const std::string& program, size_t count);

// A shell command that names the offsets on its standard input.
std::string LlvmSymbolizerCommand(const std::string& program);

std::vector<InlineChain> ParseLlvmSymbolizer(const std::string& output);
std::vector<InlineChain> ParseSymbolize(const std::string& output);

struct Agreement {
  size_t named = 0;    // By llvm-symbolizer.
  size_t inlined = 0;  // Those of them in an inlined call.
  std::vector<std::string> differences;
};

Agreement Compare(const std::vector<InlineChain>& ours, const std::vector<InlineChain>& llvm);

}  // namespace tracelode::test
