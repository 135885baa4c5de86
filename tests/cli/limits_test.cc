// The limits of docs/reference/formats.md. Past each, the real program must refuse within little
// time and memory.
#include <fmt/format.h>

#include "support/programs/subprocess.h"
#include "support/symbols/sample_library.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

// Returns all that it wrote, and its status. A sanitizer needs more address space than any cap.
std::string RunCapped(const TempFolder& folder, const std::string& arguments) {
#ifdef __SANITIZE_ADDRESS__
  const std::string caps = "ulimit -t 100";
#else
  const std::string caps = "ulimit -t 20 -v 500000";
#endif
  return folder.Shell(
      fmt::format("{}; '{}' {} 2>&1; echo status $?", caps, TRACELODE_PROGRAM, arguments));
}

auto IsRefusal(const std::string& cause) {
  return testing::AllOf(testing::MatchesRegex("tracelode: [^\n]*\nstatus 1\n"), HasSubstr(cause));
}

std::string ChainProfile(int depth) {
  std::string nodes = R"json({"id": 0, "callFrame": {"functionName": "(root)"}})json";
  for (int id = 1; id <= depth; ++id)
    nodes += fmt::format(R"(,{{"id": {}, "parent": {}, "callFrame": {{"functionName": "f{}"}}}})",
                         id, id - 1, id % 100);
  return fmt::format(R"({{"nodes": [{}], "samples": [{}], "timeDeltas": [1]}})", nodes, depth);
}

TEST(Limits, SizeOfJson) {
  const TempFolder folder;
  folder.Write("huge.json", R"({"meta": {}, "threads": [)");
  folder.Shell("truncate -s 2049M huge.json");
  EXPECT_THAT(RunCapped(folder, "info huge.json"),
              IsRefusal("huge.json is 2.0 GiB of JSON, and the limit"));
}

TEST(LongLimits, ValuesInJson) {
  const TempFolder folder;
  folder.Shell(R"((printf '{"nodes": ['; yes 0, | tr -d '\n' | head -c 510M) > many.json)");
  EXPECT_THAT(RunCapped(folder, "info many.json"), IsRefusal("more than 250,000,000 values"));
}

TEST(Limits, NestingOfJsonInEveryReader) {
  const TempFolder folder;
  const std::string deep(8'000'000, '[');
  for (const char* key : {"meta", "nodes", "head", "traceEvents"}) {
    folder.Write("deep.json", fmt::format(R"({{"{}": {})", key, deep));
    EXPECT_THAT(RunCapped(folder, "info deep.json"), IsRefusal("nested more than 1,000 deep"))
        << key;
  }
  folder.Write("rules.toml", "labels = " + deep.substr(0, 1'000'000));
  EXPECT_THAT(RunCapped(folder, "info deep.json --labels rules.toml"),
              IsRefusal("rules.toml, line 1"));
  std::string dotted;
  while (dotted.size() < 1'000'000) dotted += "a.";
  folder.Write("rules.toml", "[" + dotted + "a]");
  EXPECT_THAT(RunCapped(folder, "info deep.json --labels rules.toml"),
              IsRefusal("rules.toml, line 1"));
}

TEST(Limits, NestingAndExpansionOfArchives) {
  const TempFolder folder;
  folder.Write("profile", kCpuProfile);
  folder.Shell(
      "gzip < profile | gzip | gzip > three.gz && gzip < three.gz > four.gz && "
      "head -c 200M /dev/zero | gzip -1 | gzip > bomb.gz");
  EXPECT_THAT(RunCapped(folder, "info three.gz"), HasSubstr("status 0"));
  EXPECT_THAT(RunCapped(folder, "info four.gz"), IsRefusal("lies inside 3 other archives"));
  EXPECT_THAT(RunCapped(folder, "info bomb.gz"), IsRefusal("expands more than 2000-fold"));
}

TEST(Limits, DepthOfStacks) {
  const TempFolder folder;
  folder.Write("deepest", ChainProfile(20'000));
  folder.Write("deeper", ChainProfile(20'001));
  for (const char* command :
       {"report", "report --tree", "report --inverted --json", "export --format firefox -o -",
        "export --format chrome -o -", "export --format svg -o -", "export --format pprof -o -",
        "export --format speedscope -o -", "export --format jsonl -o -",
        "diff --svg out.svg deepest"}) {
    EXPECT_THAT(RunCapped(folder, fmt::format("{} deepest >/dev/null", command)), "status 0\n")
        << command;
  }
  EXPECT_THAT(RunCapped(folder, "report deeper"), IsRefusal("a stack of more than 20,000 frames"));
}

TEST(Limits, InlinedCallsCountAsFrames) {
  Trace trace;
  const Frame frame = Frame::Native(trace.modules.Intern({trace.strings.Intern("app")}), 16, true);
  AddSample(trace, 1, std::vector(201, frame));
  PlaceIndex place;
  for (int call = 0; call < 100; ++call)
    place =
        trace.symbols.places.Intern({.function = trace.strings.Intern("f"), .inlined_at = place});
  trace.symbols.of_frame.GrowTo(trace.frames.Intern(frame)) = place;
  EXPECT_TRUE(IsRefused(FileOf(TlodeBytes(trace)).Try("report"), 1, "more than 20,000 frames"));
}

TEST(Limits, PartsOfAnEtwStackStayBelowTheDepth) {
  const Scenario trace(
      "session bits=32 buffer=131072\n1ms sample tid=1 stack=0x10*15000 kernel=0x80000010*15000");
  EXPECT_EQ(trace.Problems()["malformed_records"], 2);
}

TEST(Limits, LackOfMemoryIsOneLine) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "it needs the cap on memory";
#endif
  const TempFolder folder;
  folder.Shell(
      R"((printf '{"meta": ['; yes '[],' | tr -d '\n' | head -c 60M; printf '[]]}') > many.json)");
  EXPECT_THAT(RunCapped(folder, "info many.json"), IsRefusal("out of memory"));
}

}  // namespace
}  // namespace tracelode::test
