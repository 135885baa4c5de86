#pragma once

#include <string>

#include "support/harness.h"

namespace tracelode::test {

// Where './dev build --windows' leaves the program, and those that are linked to the mock of ETW.
constexpr const char* kRealProgram = TRACELODE_SOURCE_DIR "/build/windows/bin/tracelode.exe";
constexpr const char* kMockedPrograms = TRACELODE_SOURCE_DIR "/build/windows/mocked/bin";

// A folder in which shell commands can run 'wine'. All tests of a process share one prefix.
class WineFolder : public TempFolder {
 public:
  std::string Shell(const std::string& commands) const;
  // The Linux path of C:\.
  static std::string DriveC();
};

}  // namespace tracelode::test
