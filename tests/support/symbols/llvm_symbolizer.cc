#include "support/symbols/llvm_symbolizer.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

#include "support/programs/subprocess.h"

namespace tracelode::test {
namespace {

bool IsPe(const std::string& program) {
  return program.ends_with(".exe") || program.ends_with(".dll");
}

// The hexadecimal number in `column` of the first line that matches `pattern`.
uint64_t HeaderNumber(const std::string& program, const std::string& pattern, int column) {
  return std::stoull(
      RunShell(".", fmt::format("llvm-objdump-19 -h -p '{}' | awk '/{}/ {{ print ${}; exit }}'",
                                program, pattern, column)),
      nullptr, 16);
}

uint64_t BaseAddress(const std::string& program) {
  return IsPe(program) ? HeaderNumber(program, "^ImageBase", 2)
                       : HeaderNumber(program, "LOAD off", 5);
}

void SetLocation(NamedLine& named, const std::string& location) {
  const size_t colon = location.rfind(':');
  if (colon == std::string::npos) return;
  named.line = std::stoll(location.substr(colon + 1));
  // Line 0 is "no line", in whatever file.
  if (named.line != 0)
    named.file = std::filesystem::path(location.substr(0, colon)).lexically_normal();
}

// llvm-symbolizer gives return types and the suffixes of copies, and no scope without a mangled
// name.
bool IsSameFunction(const std::string& ours, std::string llvm) {
  llvm = llvm.substr(0, llvm.find(" (."));
  return ours == llvm || llvm.ends_with(" " + ours) || ours.ends_with("::" + llvm);
}

std::string Describe(const InlineChain& chain) {
  std::ostringstream text;
  for (const NamedLine& line : chain) text << " [" << line << "]";
  return text.str();
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const NamedLine& line) {
  return out << line.function << ' ' << line.file << ':' << line.line;
}

std::string WriteSeededOffsets(const std::string& program, size_t count) {
  const uint64_t size = HeaderNumber(program, " \\.text ", 3);
  const uint64_t start = HeaderNumber(program, " \\.text ", 4) - BaseAddress(program);
  std::mt19937_64 random(count);
  std::ofstream file(program + ".offsets");
  for (size_t i = 0; i < count; ++i) file << fmt::format("{:#x}\n", start + random() % size);
  return program + ".offsets";
}

std::string LlvmSymbolizerCommand(const std::string& program) {
  // For a PDB, the short names are the qualified ones that its records hold.
  return fmt::format("llvm-symbolizer-19 --obj='{}' --output-style=GNU --addresses {}", program,
                     IsPe(program) ? "--relative-address --functions=short"
                                   : fmt::format("--adjust-vma={}", 0 - BaseAddress(program)));
}

std::vector<InlineChain> ParseLlvmSymbolizer(const std::string& output) {
  std::vector<InlineChain> chains;
  std::istringstream lines(output);
  for (std::string line, location; std::getline(lines, line);) {
    if (line.starts_with("0x")) {
      chains.emplace_back();
    } else if (std::getline(lines, location)) {
      chains.back().push_back({line == "??" ? "" : line});
      SetLocation(chains.back().back(), location.substr(0, location.find(" (discriminator")));
    }
  }
  return chains;
}

std::vector<InlineChain> ParseSymbolize(const std::string& output) {
  std::vector<InlineChain> chains;
  std::istringstream lines(output);
  for (std::string offset, function, location; std::getline(lines, offset, '\t') &&
                                               std::getline(lines, function, '\t') &&
                                               std::getline(lines, location);) {
    if (!offset.empty()) chains.emplace_back();
    chains.back().push_back({function == "?" || function.starts_with("0x") ? "" : function});
    SetLocation(chains.back().back(), location);
  }
  return chains;
}

Agreement Compare(const std::vector<InlineChain>& ours, const std::vector<InlineChain>& llvm) {
  Agreement agreement;
  if (ours.size() != llvm.size()) return {.differences = {"the numbers of answers differ"}};
  for (size_t i = 0; i < ours.size(); ++i) {
    // The padding between functions belongs to none, and no sample falls there.
    if (llvm[i].back().function.empty()) continue;
    ++agreement.named;
    agreement.inlined += llvm[i].size() > 1 ? 1 : 0;
    const auto is_same = [](const NamedLine& a, const NamedLine& b) {
      return IsSameFunction(a.function, b.function) && a.file == b.file && a.line == b.line;
    };
    if (!std::equal(ours[i].begin(), ours[i].end(), llvm[i].begin(), llvm[i].end(), is_same)) {
      agreement.differences.push_back(
          fmt::format("offset {}: ours{}, LLVM's{}", i + 1, Describe(ours[i]), Describe(llvm[i])));
    }
  }
  return agreement;
}

}  // namespace tracelode::test
