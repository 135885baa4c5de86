#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tracelode::test {

struct Finished {
  int status = 0;  // 128 plus the signal's number, if one ended the program.
  std::string out;
  double wall_seconds = 0;
  double cpu_seconds = 0;
  uint64_t peak_resident_bytes = 0;
};

// Runs a program from PATH and collects its standard output. A limit of 0 is none.
Finished RunProgram(const std::vector<std::string>& command, uint64_t address_space_limit = 0);

// Runs a shell command in `folder`, and returns its output. Throws if it fails.
std::string RunShell(const std::string& folder, const std::string& command);

}  // namespace tracelode::test
