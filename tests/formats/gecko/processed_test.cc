#include "support/foreign_files.h"
#include "support/harness.h"

namespace tracelode::test {
namespace {

const std::string kTab = "Web Content renderer shop.example (7);libxul.so!main";
const std::string kCollecting = kTab + ";GC;libxul.so!outer;libxul.so!inner";
const std::string kDrawing = kTab + ";draw https://shop.example/a.js:3:14";

TEST(ProcessedProfile, WeightsCategoriesAndInlinedCalls) {
  const FileOf trace(kProcessedProfile);
  EXPECT_EQ(trace.Folded(), (Counts{{kCollecting, 6'000'000}, {kDrawing, 2'000'000}}));
  EXPECT_EQ(trace.Report({"--idle"})["total"], 18'000'000);
  EXPECT_EQ(FindBy(trace.Report()["functions"], "name", "draw")["self_by_tier"]["ion"], 2'000'000);
  EXPECT_EQ(trace.Problems({}), Counts());
  EXPECT_EQ(FileOf(trace.Saved()).Folded(), trace.Folded());
}

TEST(ProcessedProfile, AllocationsAndCounters) {
  const FileOf trace(kProcessedProfile);
  EXPECT_EQ(trace.Folded({"--metric", "heap-total"}), (Counts{{kCollecting, 100}, {kDrawing, 28}}));
  EXPECT_EQ(trace.Folded({"--metric", "heap-live"}), (Counts{{kDrawing, 28}}));
  EXPECT_EQ(trace.Rows("SELECT name, max(value) FROM counters"),
            Json::parse(R"([["heap-allocated", 700]])"));
}

TEST(ProcessedProfile, CyclesAreCompactedAndCompared) {
  const TempFolder folder;
  Json slower = Json::parse(kProcessedProfile);
  slower["threads"][0]["samples"]["weight"][0] = 6;
  const std::string before = folder.Write("before.json", kProcessedProfile);
  const std::string after = folder.Write("after.json", slower.dump());
  EXPECT_EQ(Files({before, after}).Report({"--compact"})["total"], 22'000'000);
  const Json diff = Json::parse(
      Files({before, after}).Text("diff", {"--compact", "--by", "label", "--json", "--all"}));
  EXPECT_THAT(diff.dump(), testing::HasSubstr("\"GC\""));
  EXPECT_EQ(Files({before, after}).Try("diff", {"--fail-above", "50%"}).status, 3);
}

TEST(ProcessedProfile, EachVersionsPlaceForItsTables) {
  Json profile = Json::parse(kProcessedProfile);
  Json& shared = profile["shared"];
  Json& thread = profile["threads"][0];
  const Counts expected = FileOf(kProcessedProfile).Folded();
  const auto expect_same = [&](int version) {
    profile["meta"]["preprocessedProfileVersion"] = version;
    EXPECT_EQ(FileOf(profile.dump()).Folded(), expected) << version;
  };
  shared["frameTable"].erase("lib");
  shared["funcTable"]["resource"] = {0, 0, 0, -1};
  shared["resourceTable"]["lib"] = {0};
  expect_same(69);
  shared["stackTable"] = Json::parse(R"({"frame": [0, 1, 2, 3], "prefix": [null, 0, 1, 0]})");
  expect_same(65);
  for (const char* table : {"stackTable", "frameTable", "funcTable", "resourceTable"}) {
    thread[table] = shared[table];
    shared.erase(table);
  }
  expect_same(59);
  thread["funcTable"].erase("source");
  thread["funcTable"]["fileName"] = {nullptr, nullptr, nullptr, 4};
  thread["stringArray"] = shared["stringArray"];
  profile.erase("shared");
  expect_same(55);
  thread["libs"] = std::exchange(profile["libs"], Json::array());
  thread["samples"].erase("timeDeltas");
  thread["samples"]["time"] = {100, 106, 108};
  expect_same(40);

  expect_same(71);
  EXPECT_EQ(FileOf(profile.dump()).Problems()["newer_format"], 1);
  profile["meta"]["preprocessedProfileVersion"] = 23;
  EXPECT_TRUE(IsRefused(FileOf(profile.dump()).Try("info"), 1, "before version 24"));
}

}  // namespace
}  // namespace tracelode::test
