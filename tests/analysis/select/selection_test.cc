#include "support/harness.h"

namespace tracelode::test {
namespace {

using testing::ElementsAre;

// Each sample is at the offset that is its time in milliseconds, read as hexadecimal.
class Selections : public testing::Test {
 protected:
  Words Picked(const Words& options) const {
    Words times;
    for (const auto& [stack, weight] : trace_.Folded(options))
      times.push_back(stack.substr(stack.rfind('x') + 1));
    std::sort(times.begin(), times.end());
    return times;
  }

  Scenario trace_{WithApp(R"(
    0s process.start pid=200 name=Other.exe
    0s thread.start pid=200 tid=3 name=main
    1ms sample tid=1 ip=0x1
    2ms sample tid=2 ip=0x2
    3ms sample tid=3 ip=0x3
    4ms sample tid=0 ip=0x4
    5ms sample tid=1 ip=0x5
    6ms sample tid=2 ip=0x6
    7ms sample tid=1 ip=0x7
    2ms event tid=1 name=a-sync opcode=1
    4ms event tid=1 name=b-sync opcode=1
    5.5ms event tid=1 name=a-sync opcode=2
    7ms event tid=1 name=b-sync opcode=2
    8ms event tid=1 name=instant
  )")};
};

TEST_F(Selections, DefaultIsEverythingButIdle) {
  EXPECT_THAT(Picked({}), ElementsAre("1", "2", "3", "5", "6", "7"));
  EXPECT_THAT(Picked({"--idle"}), ElementsAre("1", "2", "3", "4", "5", "6", "7"));
}

TEST_F(Selections, ProcessByPidNameOrGlob) {
  for (const char* word : {"200", "Other.exe", "other", "OTH*"})
    EXPECT_THAT(Picked({"--process", word}), ElementsAre("3")) << word;
  EXPECT_EQ(Picked({"--process", "other", "--process", "app"}).size(), 6U);
}

TEST_F(Selections, ThreadByTidOrName) {
  EXPECT_THAT(Picked({"--thread", "2"}), ElementsAre("2", "6"));
  EXPECT_THAT(Picked({"--thread", "main"}), ElementsAre("1", "3", "5", "7"));
  EXPECT_THAT(Picked({"--thread", "main", "--process", "200"}), ElementsAre("3"));
}

TEST_F(Selections, TimeIncludesItsStartButNotItsEnd) {
  EXPECT_THAT(Picked({"--from", "2ms", "--to", "0.005s"}), ElementsAre("2", "3"));
}

TEST_F(Selections, DuringIsAUnionOnAllThreadsOfTheMarkersProcess) {
  EXPECT_THAT(Picked({"--during", "*-sync"}), ElementsAre("2", "5", "6"));
  EXPECT_EQ(Sum(trace_.Folded({"--during", "*-sync"})), 3);
  EXPECT_THAT(Picked({"--during", "Example/a-*"}), ElementsAre("2", "5"));
  EXPECT_THAT(Picked({"--during", "*-sync", "--from", "3ms", "--thread", "worker"}),
              ElementsAre("6"));
}

TEST_F(Selections, InfoTakesTheSameSelection) {
  const Json info = trace_.Info({"--process", "app", "--from", "6ms"});
  EXPECT_EQ(info["samples"], 2);
  EXPECT_EQ(info["marker_count"], 2);
  EXPECT_EQ(info["processes"].size(), 1U);
}

TEST_F(Selections, NameThatMatchesNothingIsAnError) {
  EXPECT_TRUE(IsRefused(trace_.Try("report", {"--process", "ap"}), 1, "no process matches 'ap'"));
  EXPECT_TRUE(
      IsRefused(trace_.Try("report", {"--process", "200", "--thread", "worker"}), 1, "no thread"));
  EXPECT_TRUE(
      IsRefused(trace_.Try("report", {"--during", "[sync]"}), 1, "no marker matches '[sync]'"));
  EXPECT_TRUE(IsRefused(trace_.Try("report", {"--during", "instant"}), 1, "needs intervals"));
}

}  // namespace
}  // namespace tracelode::test
