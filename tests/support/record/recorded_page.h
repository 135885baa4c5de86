#pragma once

#include "support/record/browsers.h"
#include "support/record/recorded.h"

namespace tracelode::test {

// A script from examples/ in a page on loopback, and a place to record it.
class RecordedPage : public Recorded {
 public:
  // The page says that it is done `linger_ms` after the script has run.
  explicit RecordedPage(const std::string& script, int linger_ms = 0)
      : Recorded({script}), server_(TempFolder::path()) {
    Write("page.html", "<script src=" + script + "></script><script>setTimeout(fetch, " +
                           std::to_string(linger_ms) + ", '/done')</script>");
  }

  std::string url() const { return server_.UrlOf("page.html"); }
  bool is_done() const { return server_.is_done(); }

  BackgroundProgram& RecordUntilDone(Words options, const Words& browser) {
    options.emplace_back("--");
    options.insert(options.end(), browser.begin(), browser.end());
    BackgroundProgram& recorder = StartRecording(options);
    EXPECT_TRUE(Eventually([&] { return is_done() || recorder.HasEnded(); }));
    EXPECT_TRUE(is_done()) << Log();
    return recorder;
  }

 private:
  PageServer server_;
};

}  // namespace tracelode::test
