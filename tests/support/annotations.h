#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "support/etl/scenario_line.h"
#include "support/harness.h"

namespace tracelode::test {

// By address, each as "BYTES MNEMONIC".
using Disassembly = std::map<uint64_t, std::string>;

// From what 'objdump -d' printed with each instruction on one line.
inline Disassembly ParseObjdump(const std::string& output) {
  Disassembly instructions;
  for (const std::string& line : Split(output, '\n')) {
    const size_t colon = line.find(':');
    const size_t tab = line.find('\t', colon + 2);
    if (colon == std::string::npos || tab == std::string::npos ||
        line.find_first_not_of(" 0123456789abcdef") != colon)
      continue;
    std::string bytes = line.substr(colon + 2, tab - colon - 2);
    std::erase(bytes, ' ');
    const std::string text = line.substr(tab + 1);
    instructions[std::stoull(line, nullptr, 16)] =
        bytes + " " + text.substr(0, text.find_first_of(" \t"));
  }
  return instructions;
}

// From 'annotate --asm --json'.
inline Disassembly InstructionsOf(const Json& annotation, size_t block = 0) {
  Disassembly instructions;
  for (const Json& row : annotation["instructions"]) {
    const std::string text = row["text"];
    if (row["block"] != block) continue;
    instructions[std::stoull(row["address"].get<std::string>(), nullptr, 16)] =
        row["bytes"].get<std::string>() + " " + text.substr(0, text.find(' '));
  }
  return instructions;
}

// Disassemblers have different names for some instructions, and the same bytes for all.
inline Disassembly WithoutMnemonics(Disassembly instructions) {
  for (auto& [address, text] : instructions) text.resize(text.find(' '));
  return instructions;
}

inline Json Annotate(const Files& trace, const std::string& function, const Words& options = {}) {
  Words words = {"annotate", function, trace.path(), "--json"};
  words.insert(words.end(), options.begin(), options.end());
  const Outcome outcome = Tracelode(words);
  if (outcome.status != 0) throw std::runtime_error(outcome.messages);
  return Json::parse(outcome.out);
}

// "LINE: TEXT" and the total, for each line that has weight. Without a text it is "LINE".
inline Counts WeightedLines(const Json& annotation) {
  Counts lines;
  for (const Json& row : annotation["lines"]) {
    const std::string text = row["text"].is_null() ? "" : ": " + row["text"].get<std::string>();
    if (row["total"] > 0) lines[row["line"].dump() + text] = row["total"];
  }
  return lines;
}

}  // namespace tracelode::test
