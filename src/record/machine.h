#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

// Each system has its own of these functions.
namespace tracelode::record {

struct Machine {
  std::string system;
  std::string processor;
  uint64_t cpu_count = 0;
  uint64_t memory_bytes = 0;
  std::string host;
};

Machine DescribeMachine();

std::string OwnProgramPath();
std::map<std::string, std::string> OwnEnvironment();
// By its path, or on the PATH.
std::optional<std::string> FindProgram(const std::string& name);

// `user` is that of a RecordRequest.
bool RunsCommandsAsRoot(const std::optional<std::string>& user);

}  // namespace tracelode::record
