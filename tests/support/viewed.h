#pragma once

#include <string>

#include "support/harness.h"
#include "support/programs/running_viewer.h"

namespace tracelode::test {

// 'tracelode view' on one file. It must end well, which a sanitizer's finding would prevent.
class Viewed : private TempFolder, public RunningViewer {
 public:
  explicit Viewed(const Files& trace, const Words& options = {})
      : RunningViewer(CommandFor(trace, options), path()) {}
  Viewed(const Viewed&) = delete;
  Viewed& operator=(const Viewed&) = delete;
  ~Viewed() { EXPECT_EQ(Interrupt(), 0) << ReadFile(PathOf("viewer.log")); }

  Json operator[](const std::string& question) const { return Json::parse(Ask(question)); }

 private:
  static Words CommandFor(const Files& trace, Words options) {
    options.insert(options.begin(), {TRACELODE_PROGRAM, "view", trace.path(), "--no-open"});
    return options;
  }
};

}  // namespace tracelode::test
