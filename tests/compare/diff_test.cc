#include <fmt/core.h>

#include <random>

#include "support/etl/scenario.h"
#include "support/etl/scenario_line.h"
#include "support/etl/stack_scenario.h"
#include "support/harness.h"
#include "support/symbols/sample_library.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

class Diff : public testing::Test {
 protected:
  Outcome Try(const Words& options = {}) const {
    folder_.Write("symbols/keep", "");
    return Files({folder_.PathOf("before"), folder_.PathOf("after")})
        .Try("diff", Joined({"--symbols", folder_.PathOf("symbols")}, options));
  }

  Json Compared(const Words& options = {}) const {
    return Json::parse(Try(Joined({"--json"}, options)).out);
  }

  // Each row's own change in milliseconds, between two builds.
  Counts Changes(const Counts& before, const Counts& after, const Words& options = {}) {
    WriteStacks(folder_, "before", before, ++builds_);
    WriteStacks(folder_, "after", after, ++builds_);
    return ChangesIn(Compared(Joined({"--all"}, options)));
  }

  static Counts ChangesIn(const Json& comparison) {
    Counts changes;
    for (const Json& row : comparison["rows"]) {
      changes[row["label"]] = row["self"]["change"].get<int64_t>() / 1'000'000;
    }
    return changes;
  }

  static Words Joined(Words words, const Words& more) {
    words.insert(words.end(), more.begin(), more.end());
    return words;
  }

  // 20 functions, on a machine whose speed varies from run to run. f7 gains `planted`.
  void WriteNoisyRuns(const std::string& side, double speed_noise, double planted = 0) {
    constexpr int kFunctions = 20;
    constexpr double kSamples = 840;
    for (int run = 0; run < 5; ++run) {
      const double speed = std::normal_distribution(1.0, speed_noise)(random_);
      Counts stacks;
      for (int i = 1; i <= kFunctions; ++i) {
        const double share = 2.0 * i / kFunctions / (kFunctions + 1) + (i == 7 ? planted : 0);
        stacks[fmt::format("main;f{}", i)] =
            std::poisson_distribution(kSamples * share * speed)(random_);
      }
      WriteStacks(folder_, fmt::format("{}/{}.etl", side, run), stacks);
    }
  }

  TempFolder folder_;
  int builds_ = 0;
  std::mt19937 random_{7};
};

TEST_F(Diff, MatchesScriptsAcrossTiersPortsEditsAndFolders) {
  EXPECT_EQ(Changes({{"JS:~f http://localhost:81/a.js:1:2", 3},
                     {"JS:*f http://localhost:81/a.js:1:2", 2}},
                    {{"JS:^f http://localhost:92/a.js:1:2", 7}}),
            (Counts{{"f http://localhost/a.js:1:2", 2}}));
  EXPECT_EQ(Changes({{"JS:f /old/a.js:1:2", 3}, {"JS:g /b.js:5:2", 1}, {"JS:h /c.1f3.js:1:9", 2}},
                    {{"JS:f /new/a.js:1:2", 4}, {"JS:g /b.js:8:2", 6}, {"JS:h /c.77a.js:2:9", 2}}),
            (Counts{{"f /new/a.js:1:2", 1}, {"g /b.js:8:2", 5}, {"h /c.77a.js:2:9", 0}}));
  EXPECT_EQ(FindBy(Compared()["rows"], "name", "g")["label_before"], "g /b.js:5:2");
}

TEST_F(Diff, MatchesScriptsAcrossEngines) {
  EXPECT_EQ(
      Changes({{"Ion: outer/< (a.js:3:9)", 3}, {"Baseline: Box.prototype.draw (a.js:7:9)", 1}},
              {{"JS:* a.js:3:9", 5}, {"JS:^draw a.js:7:9", 2}}),
      (Counts{{"(anonymous) a.js:3:9", 2}, {"draw a.js:7:9", 1}}));
}

TEST_F(Diff, NeverTakesOneFunctionForAnother) {
  EXPECT_EQ(
      Changes({{"JS:f a.js:1:2", 3}, {"JS:x a.js:9:2;JS:x b.js:9:2", 1}, {"JS:g a.js:5:2", 2}},
              {{"JS:h a.js:1:2", 3}, {"JS:x a.js:9:2;JS:x b.js:9:2", 1}, {"JS:g b.js:5:2", 2}}),
      (Counts{{"f a.js:1:2", -3},
              {"h a.js:1:2", 3},
              {"g a.js:5:2", -2},
              {"g b.js:5:2", 2},
              {"x a.js:9:2", 0},
              {"x b.js:9:2", 0}}));
  // It is open which of these is which, so the row has no position.
  EXPECT_EQ(Changes({{"JS: a.js:1:2", 3}, {"JS: a.js:4:2", 1}},
                    {{"JS: a.js:2:2", 3}, {"JS: a.js:7:2", 2}}),
            (Counts{{"(anonymous) a.js [several]", 1}}));
  // The file is unchanged up to `last`, so these are two functions that were sampled once each.
  EXPECT_EQ(Changes({{"JS:get a.js:1:2", 1}, {"JS:last a.js:9:2", 1}},
                    {{"JS:get a.js:5:2", 1}, {"JS:last a.js:9:2", 1}}),
            (Counts{{"get a.js:1:2", -1}, {"get a.js:5:2", 1}, {"last a.js:9:2", 0}}));
}

TEST_F(Diff, FollowsNamesakesThatAnEditHasShifted) {
  EXPECT_EQ(Changes({{"JS: a.js:3:2", 1},
                     {"JS: a.js:4:2", 9},
                     {"JS:draw a.js:6:2", 5},
                     {"JS:draw a.js:8:2", 5}},
                    {{"JS: b/a.js:4:2", 1},
                     {"JS: b/a.js:5:2", 9},
                     {"JS:draw b/a.js:7:2", 9},
                     {"JS:draw b/a.js:9:2", 1}}),
            (Counts{{"(anonymous) b/a.js:4:2", 0},
                    {"(anonymous) b/a.js:5:2", 0},
                    {"draw b/a.js:7:2", 4},
                    {"draw b/a.js:9:2", -4}}));
}

TEST_F(Diff, MatchesNativeCodeByNameAndOffsetsOnlyInOneBuild) {
  EXPECT_EQ(
      Changes({{"v1!main;v1!f(int)", 3}, {"v1!main;lib!0x10", 2}, {"v1!main;lib!g(int)", 1}},
              {{"v2!main;lib!g(long)", 2}, {"v2!main;v2!f(int)", 5}, {"v2!main;lib!0x20", 6}}),
      (Counts{{"v2!main", 0}, {"v2!f(int)", 2}, {"lib!g(long)", 1}, {"lib![unnamed]", 4}}));
  WriteStacks(folder_, "before", {{"lib!0x10", 2}}, 9);
  WriteStacks(folder_, "after", {{"lib!0x10", 3}, {"lib!0x20", 6}}, 9);
  EXPECT_EQ(ChangesIn(Compared()), (Counts{{"lib!0x10", 1}, {"lib!0x20", 6}}));
}

TEST_F(Diff, ComparesTimeAtDifferentRates) {
  WriteStacks(folder_, "before", {{"f", 10}}, 1, "1ms");
  WriteStacks(folder_, "after", {{"f", 44}}, 1, "250us");
  EXPECT_EQ(ChangesIn(Compared()), (Counts{{"f", 1}}));
  EXPECT_EQ(Try({"--fail-above", "10%"}).status, 0);
  EXPECT_EQ(Try({"--fail-above", "9.9"}).status, 3);
  EXPECT_THAT(Try().out, HasSubstr("cannot be told from noise"));
}

TEST_F(Diff, ByLabelAndModule) {
  const Counts before = {{"JS:*f;xul!js::Nursery::collect(int);xul!Move", 2}, {"JS:*f", 5}};
  const Counts after = {{"JS:*f;v8!v8::internal::Heap::CollectGarbage(int);v8!0x10", 6},
                        {"JS:*f;v8!0x10", 1},
                        {"v8!0x10", 3}};
  EXPECT_EQ(Changes(before, after, {"--by", "label"}), (Counts{{"GC", 4},
                                                               {"JS optimised", -5},
                                                               {"Native code called by scripts", 1},
                                                               {"[unlabelled]", 3}}));
  EXPECT_THAT(Try({"--by", "label"}).out, testing::ContainsRegex("30% of .*after has no label"));
  EXPECT_EQ(Changes(before, after, {"--by", "module"}),
            (Counts{{"xul", -2}, {"v8", 10}, {"[generated code]", -5}}));
}

TEST_F(Diff, ByMarkerAndForEveryMetric) {
  const std::string base = RichScenario() + "0s interval period=1ms\n";
  const Scenario before(base + "13ms sample tid=2 cpu=1 stack=0x400010");
  const Scenario after(base + R"(13ms sample tid=2 cpu=1 stack=0x400010
    15ms sample tid=2 cpu=1 stack=0x400010
    17ms sample tid=2 cpu=1 stack=0x400010
    18ms heap.alloc tid=2 address=0x5000 size=50 stack=0x400010)");
  const auto compare = [&](const Words& options) {
    return Json::parse(
        Files({before.path(), after.path()}).Text("diff", Joined({"--json"}, options)));
  };
  EXPECT_EQ(ChangesIn(compare({"--by", "marker"})), (Counts{{"Paint", 1}}));
  EXPECT_EQ(compare({"--by", "marker", "--metric", "heap-total"})["rows"][0]["self"]["change"], 50);
  EXPECT_EQ(compare({"--metric", "heap-live"})["total"]["percent"], 50);
  EXPECT_EQ(compare({"--metric", "wait"})["rows"].size(), 0U);
  EXPECT_EQ(FindBy(compare({})["after"]["problems"], "kind", "lost_events")["count"], 2);
}

TEST_F(Diff, APlantedSlowdownIsFirstAndEqualRunsAreQuiet) {
  constexpr int kTrials = 41;
  int false_trips = 0;
  int with_false_findings = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const double noise = trial % 2 == 0 ? 0.03 : 0.15;
    WriteNoisyRuns("before", noise);
    WriteNoisyRuns("after", noise);
    const Json equal = Compared({"--fail-above", "10%"});
    false_trips += int{equal["gate_tripped"].get<bool>()};
    with_false_findings += int{!equal["rows"].empty()};
    if (trial % 8 != 0) continue;
    WriteNoisyRuns("after", noise, 0.2);
    const Outcome planted = Try({"--fail-above", "10%", "--json"});
    EXPECT_EQ(planted.status, 3);
    EXPECT_EQ(Json::parse(planted.out)["rows"].at(0)["name"], "f7");
  }
  EXPECT_LE(false_trips, kTrials / 20);
  EXPECT_LE(with_false_findings, kTrials / 10);
}

TEST_F(Diff, TheFlameGraphIsRedForMoreAndBlueForWhatIsGone) {
  WriteStacks(folder_, "before", {{"main;gone", 4}, {"main;<b>", 2}});
  WriteStacks(folder_, "after", {{"main;<b>", 6}});
  ASSERT_EQ(Try({"--svg", folder_.PathOf("diff.svg")}).status, 0);
  const Words lines = Split(ReadFile(folder_.PathOf("diff.svg")), '\n');
  const auto box = [](const char* width, const char* title, const char* colour) {
    return testing::Contains(testing::AllOf(HasSubstr(width), HasSubstr(title), HasSubstr(colour)));
  };
  EXPECT_THAT(lines, box("\"66.66667%", "&#60;b&#62;&#10;2.00 ms → 6.00 ms, +4.00 ms", "#f46050"));
  EXPECT_THAT(lines, box("\"33.33333%", "gone&#10;4.00 ms → 0", "#5898ec"));
  EXPECT_THAT(lines, box("\"100.00000%", "main&#10;6.00 ms → 6.00 ms", "#e4e4e4"));
}

TEST_F(Diff, OneVerySlowRunDoesNotHideThatAllAreSlower) {
  for (const int samples : {100, 101, 99})
    WriteStacks(folder_, fmt::format("before/{}.etl", samples), {{"f", samples}});
  for (const int samples : {150, 152, 400})
    WriteStacks(folder_, fmt::format("after/{}/a.etl", samples), {{"f", samples}});
  EXPECT_EQ(Try({"--fail-above", "10%"}).status, 3);
  const Outcome doubtful = Try({"--fail-above", "60%"});
  EXPECT_EQ(doubtful.status, 0);
  EXPECT_THAT(doubtful.messages, HasSubstr("passes only because"));
}

TEST_F(Diff, ANoisyFunctionDoesNotHideAClearSlowdownInAnother) {
  for (const int noisy : {40, 80, 120}) {
    WriteStacks(folder_, fmt::format("before/{}.etl", noisy), {{"noisy", noisy}, {"steady", 20}});
    WriteStacks(folder_, fmt::format("after/{}.etl", noisy), {{"noisy", noisy}, {"steady", 40}});
  }
  EXPECT_EQ(Try({"--fail-above", "10%"}).status, 3);
  EXPECT_EQ(ChangesIn(Compared()), (Counts{{"steady", 20}}));
}

TEST_F(Diff, TheTwoSessionsOfMozillasJobAreOneRun) {
  WriteStacks(folder_, "before", {{"f", 1}});
  folder_.Write(
      "after/kernel_session.etl",
      BuildEtl(WithApp(
          "0s interval period=1ms\n1ms sample tid=1 stack=0x1010\n2ms sample tid=1 stack=0x1010")));
  folder_.Write("after/user_session.etl", BuildEtl("0s js.load pid=100 start=0x1000 name=f"));
  WriteStacks(folder_, "after/combined.etl", {{"f", 2}});
  EXPECT_EQ(Compared()["after"]["runs"].size(), 1U);
  EXPECT_EQ(ChangesIn(Compared()), (Counts{{"f", 1}}));
}

TEST_F(Diff, ARunThatCannotCountIsAnErrorAndNoPassedGate) {
  WriteStacks(folder_, "before", {{"f", 1}});
  folder_.Write("after/notes.txt", "notes");
  EXPECT_TRUE(IsRefused(Try(), 1, "after holds no traces"));
  WriteStacks(folder_, "after/1.etl", {{"f", 1}});
  EXPECT_TRUE(IsRefused(Try({"--metric", "heap-live"}), 1, "before has no data for heap-live"));
  EXPECT_TRUE(IsRefused(Try({"--process", "x"}), 1, "before: no process matches"));
  EXPECT_TRUE(
      IsRefused(Try({"--from", "1s", "--fail-above", "5"}), 1, "no samples in the selection"));
  const std::string whole = ReadFile(WriteStacks(folder_, "after/1.etl", {{"f", 3000}}));
  folder_.Write("after/1.etl", whole.substr(0, whole.size() / 2));
  EXPECT_TRUE(IsRefused(Try({"--fail-above", "5"}), 1, "1.etl is cut short"));
  folder_.Write("after/0.tlode", "damaged");
  EXPECT_TRUE(IsRefused(Try(), 1, "0.tlode"));
  EXPECT_TRUE(IsRefused(Try({"--by", "tier"}), 2, "--by is"));
  EXPECT_TRUE(IsRefused(Try({"--fail-above", "-1"}), 2, "--fail-above needs"));
}

TEST_F(Diff, ARecordingThatEndedEarlyPassesNoGate) {
  const Scenario whole(WithApp("1ms sample tid=1 stack=0x400010"));
  for (const char* kind : {"size_limit_reached", "session_ended_early", "wrapped_file"}) {
    Trace early;
    AddSample(early, 1, {Frame::Address(16)});
    early.problems.Add({kind, "It is short", "Record again."}, 1);
    const FileOf file(TlodeBytes(early));
    EXPECT_TRUE(IsRefused(
        Tracelode({"diff", whole.path(), file.path(), "--no-symbols", "--fail-above", "5%"}), 1,
        kind));
  }
}

}  // namespace
}  // namespace tracelode::test
