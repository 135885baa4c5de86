#include <fmt/core.h>

#include "support/harness.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

constexpr const char* kWithFlag = "name=node.exe command='node --enable-etw-stack-walking a.js'";
constexpr const char* kOtherEngineReports = "1ms js.load pid=200 start=0x9000 name=elsewhere";

// A process with two samples in code that nothing names.
std::string Unnamed(const std::string& observation, const std::string& description,
                    const std::string& more = "") {
  return fmt::format(R"(
    0s process.{} pid=100 {}
    0s thread.present pid=100 tid=1
    0s image.present pid=100 base=0x400000 path=lib.dll
    2ms sample tid=1 stack=0x400010,0x7770
    3ms sample tid=1 stack=0x400010,0x7770,0x400020
    4ms sample tid=1 stack=0x400010
    {})",
                     observation, description, more);
}

std::string MessageOf(const Files& trace) {
  return trace.Info()["problems"][0]["message"];
}

TEST(UnnamedFrames, NoJScriptProvider) {
  const Scenario trace(Unnamed("start", kWithFlag));
  EXPECT_EQ(trace.Problems(), (Counts{{"jscript_provider_missing", 2}}));
  EXPECT_THAT(MessageOf(trace), HasSubstr("node.exe (100)"));
  EXPECT_THAT(MessageOf(trace), HasSubstr("Microsoft-JScript:0x3"));
}

TEST(UnnamedFrames, V8FlagMissing) {
  const Scenario trace(Unnamed("start", "name=chrome.exe command=chrome.exe", kOtherEngineReports));
  EXPECT_EQ(trace.Problems(), (Counts{{"v8_flag_missing", 2}}));
  EXPECT_THAT(MessageOf(trace), HasSubstr("--enable-etw-stack-walking"));

  const Scenario electron(Unnamed("start", "name=Editor.exe command='Editor.exe --type=renderer'"));
  EXPECT_EQ(electron.Problems(), (Counts{{"v8_flag_missing", 2}, {"jscript_provider_missing", 2}}));
}

TEST(UnnamedFrames, FirefoxVariableMissing) {
  const Scenario trace(Unnamed("start", "name=firefox.exe", kOtherEngineReports));
  EXPECT_EQ(trace.Problems(), (Counts{{"firefox_etw_disabled", 2}}));
}

TEST(UnnamedFrames, TracingBeganAfterStartUp) {
  const std::string load = "1ms js.load pid=100 start=0x9000 name=compiledLater";
  const Scenario trace(Unnamed("present", kWithFlag, load));
  EXPECT_EQ(trace.Problems(), (Counts{{"jit_rundown_missing", 2}}));
  EXPECT_THAT(MessageOf(trace), HasSubstr("-capturestate"));

  // Neither with a rundown nor from the start is that the cause.
  const std::string rundown = "1ms js.present pid=100 start=0x9000 name=listed";
  EXPECT_EQ(Scenario(Unnamed("present", kWithFlag, rundown)).Problems(),
            (Counts{{"unnamed_frames", 2}}));
  EXPECT_EQ(Scenario(Unnamed("start", kWithFlag, load)).Problems(),
            (Counts{{"unnamed_frames", 2}}));
}

TEST(UnnamedFrames, ClrNotRecorded) {
  const Scenario trace(
      Unnamed("start", "name=app.exe", "0s image.load pid=100 base=0x500000 path=CoreCLR.dll"));
  EXPECT_EQ(trace.Problems(), (Counts{{"clr_provider_missing", 2}}));
}

TEST(UnnamedFrames, LostEvents) {
  const Scenario trace(Unnamed("start", "name=app.exe", "session events_lost=12"));
  EXPECT_EQ(trace.Problems(), (Counts{{"lost_events", 12}, {"unnamed_frames_after_loss", 2}}));
}

TEST(UnnamedFrames, UnmergedTrace) {
  const Scenario trace("0s image.present pid=100 base=0x400000 path=app.exe merged=no");
  EXPECT_EQ(trace.Problems(), (Counts{{"unmerged_trace", 1}}));
  EXPECT_THAT(MessageOf(trace), HasSubstr("xperf -merge"));
}

TEST(UnnamedFrames, NoImageEvents) {
  const Scenario trace("1ms sample pid=100 tid=1 stack=0x400010 kernel=0xfffff80000000010");
  EXPECT_EQ(trace.Problems(), (Counts{{"image_events_missing", 1}, {"unnamed_kernel_frames", 1}}));
}

}  // namespace
}  // namespace tracelode::test
