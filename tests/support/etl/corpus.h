#pragma once

#include <gtest/gtest.h>

#include <string>

#include "support/harness.h"

namespace tracelode::test {

constexpr const char* kBusyTrace = "pv-x64/net.4.5.2.x64.etl.zip";

// For tests of the public traces in $TRACELODE_CORPUS or ../shared/etl. Without them a test is
// skipped, or fails if CI is true.
class Corpus : public testing::Test {
 protected:
  void SetUp() override;

  static std::string PathOf(const std::string& name);
  // Unpacks a 7z first.
  Files Open(const std::string& name);

 private:
  TempFolder unpacked_;
};

}  // namespace tracelode::test
