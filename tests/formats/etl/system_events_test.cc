// Disks, files, faults, the network, interrupts, the desktop and the CLR's collector.
#include <regex>
#include <sstream>

#include "support/etl/corpus.h"
#include "support/etl/system_scenario.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;
using testing::Not;

Counts MarkerCounts(const Files& trace) {
  Counts counts;
  for (const Json& row :
       trace.Rows("SELECT name, count(*) FROM markers GROUP BY name", {"--no-symbols"}))
    counts[row[0]] = row[1];
  return counts;
}

Json TotalOf(const Files& trace, const std::string& metric) {
  const Json report = trace.Report({"--metric", metric, "--no-symbols"});
  return {report["total"], report["total_count"]};
}

// PerfView's counts.
TEST_F(Corpus, SystemEventsOfWindows8) {
  const Files trace = Open(kBusyTrace);
  Counts counts = MarkerCounts(trace);
  counts.erase("CLR suspension");
  EXPECT_EQ(counts, (Counts{{"CLR GC pause", 264},
                            {"CLR collection", 264},
                            {"Disk flush", 2},
                            {"Disk read", 1208},
                            {"Disk write", 21},
                            {"File create", 562},
                            {"Hard fault", 153},
                            {"TCP receive", 250},
                            {"TCP send", 240},
                            {"UDP receive", 29},
                            {"UDP send", 7}}));
  EXPECT_EQ(TotalOf(trace, "disk")[1], 1208 + 21);
  EXPECT_EQ(TotalOf(trace, "disk-read")[1], 1208);
  EXPECT_EQ(TotalOf(trace, "disk-write")[1], 21);
  EXPECT_EQ(TotalOf(trace, "network-send")[1], 240 + 7);
  EXPECT_TRUE(IsRefused(trace.Try("report", {"--metric", "file-io"}), 1, "record --io"));
  EXPECT_EQ(TotalOf(trace, "hard-faults"), (Json{153, 153}));
  EXPECT_EQ(TotalOf(trace, "network")[1], 250 + 240 + 29 + 7);
  EXPECT_EQ(TotalOf(trace, "clr-allocations")[1], 10'382);
  EXPECT_EQ(
      trace.Rows(
          "SELECT count(e.subject), count(stack_id) FROM stack_events e JOIN stack_event_types t "
          "ON t.id = type_id WHERE t.name = 'disk'",
          {"--no-symbols"})[0],
      (Json{1229, 1229}));
}

// Each EVENT line of a baseline has a time in milliseconds, and the fields of its record.
TEST_F(Corpus, SystemEventsHavePerfViewsValues) {
  const std::regex event(
      R"(EVENT ([\d,.]+): (?:Windows Kernel|\S+DotNETRuntime)\S*/(DiskIO/Read|DiskIO/Write|HardFault|SendIPV6|RecvIPV6|Recv|Send|AllocationTick) )");
  for (const std::string stem : {"pv-x64/net.4.5.2.x64", "pv-win7/net.4.5.x86"}) {
    const Files trace = Open(stem + ".etl.zip");
    const Json rows = trace.Rows(
        "SELECT ifnull(end_ns, start_ns), ifnull(end_ns - start_ns, 0), sum(number * (f.name = "
        "'bytes')), group_concat(text, ' "
        "') FROM markers "
        "JOIN marker_fields f ON marker_id = id WHERE markers.name <> 'CLR collection' GROUP BY id "
        "UNION ALL "
        "SELECT time_ns, 0, value, e.subject FROM stack_events e JOIN stack_event_types t ON t.id "
        "= type_id "
        "WHERE t.name = 'clr-allocations'",
        {"--no-symbols"});
    size_t checked = 0;
    std::istringstream baseline(ReadFile(PathOf(stem + ".baseline.txt")));
    std::smatch head;
    for (std::string line; std::getline(baseline, line);) {
      if (!std::regex_search(line, head, event)) continue;
      const auto field = [&](const std::string& keys) {
        std::smatch match;
        return std::regex_search(line, match, std::regex(" (?:" + keys + ")=([^;]*?)(\\.\\.\\.)?;"))
                   ? match.str(1)
                   : "";
      };
      const auto number = [](std::string text) {
        std::erase(text, ',');
        return text.empty() ? 0 : std::stod(text);
      };
      const auto agrees = [&](const Json& row) {
        const auto is_near = [](const Json& nanoseconds, double milliseconds) {
          return std::abs(nanoseconds.get<double>() - milliseconds * 1e6) <= 1500;
        };
        return is_near(row[0], number(head.str(1))) &&
               is_near(row[1], number(field("ElapsedTimeMSec"))) &&
               row[2] == number(field("TransferSize|ByteCount|size|AllocationAmount")) &&
               row[3].is_string() &&
               row[3].get<std::string>().find(field("FileName|TypeName|daddr")) !=
                   std::string::npos;
      };
      EXPECT_TRUE(std::any_of(rows.begin(), rows.end(), agrees)) << line;
      ++checked;
    }
    EXPECT_GE(checked, 35U) << stem;
  }
}

TEST_F(Corpus, SystemEventsOfWindows7) {
  const Files trace = Open("pv-win7/net.4.5.x86.etl.zip");
  EXPECT_THAT(MarkerCounts(trace), testing::IsSupersetOf(Counts{{"CLR collection", 1050},
                                                                {"Disk flush", 6},
                                                                {"Disk read", 65},
                                                                {"Disk write", 471},
                                                                {"Hard fault", 35},
                                                                {"TCP accept", 2},
                                                                {"TCP disconnect", 1},
                                                                {"TCP receive", 13},
                                                                {"TCP send", 34},
                                                                {"UDP receive", 101},
                                                                {"UDP send", 7}}));
  EXPECT_EQ(TotalOf(trace, "clr-allocations")[1], 52'698);
}

TEST_F(Corpus, ATraceOfOtherProvidersSaysSo) {
  const Files trace = Open("tx/HTTP_Server.etl");
  EXPECT_EQ(trace.Problems()["unread_data"], 2041);
  EXPECT_THAT(trace.Text("report"), Not(HasSubstr("too short")));
}

TEST(SystemEvents, FileOperationsHaveTheirFilesBytesAndStacks) {
  const Scenario trace(WithApp(FileScenario()));
  EXPECT_EQ(trace.Folded({"--metric", "file-io"}),
            (Counts{{"app.exe (100);app.exe!0x20", 1000}, {"app.exe (100);app.exe!0x30", 300}}));
  const Json files = trace.Report({"--metric", "file-io", "--by", "file"})["files"];
  EXPECT_EQ(FindBy(files, "name", R"(C:\private\diary.txt)")["self"], 1000);
  EXPECT_EQ(FindBy(files, "name", "log.txt")["self_count"], 1);
  EXPECT_EQ(TotalOf(trace, "disk"), (Json{8192, 1}));
  EXPECT_EQ(TotalOf(trace, "file-write"), (Json{300, 1}));
  EXPECT_EQ(trace.Rows("SELECT name, (end_ns - start_ns) / 1000000 FROM slices ORDER BY end_ns"),
            Json::parse(
                R"([["File create", 1], ["Disk read", 5], ["File read", 6], ["File write", 1]])"));
  EXPECT_TRUE(IsRefused(trace.Try("report", {"--by", "endpoint"}), 2, "no metric"));
  EXPECT_THAT(Files({trace.path(), trace.path()}).Text("diff", {"--metric", "disk", "--all"}),
              HasSubstr("diary.txt"));
}

TEST(SystemEvents, AWaitForADiskSaysWhichFile) {
  const Scenario trace(WithApp(FileScenario()));
  const Json files = trace.Report({"--metric", "wait", "--thread", "1", "--by", "file"})["files"];
  EXPECT_EQ(FindBy(files, "name", R"(C:\private\diary.txt)")["self"], 5'000'000);
  EXPECT_EQ(FindBy(files, "name", "[no file]")["self"], 2'000'000);
  EXPECT_EQ(trace.Rows("SELECT count(file) FROM waits")[0][0], 1);
  EXPECT_THAT(trace.Text("report", {"--metric", "wait"}),
              HasSubstr("Reads from a disk explain 5.00 ms"));
}

TEST(SystemEvents, InterruptsCountersFaultsAndIpv4) {
  const Scenario trace(WithApp(ProcessorScenario()));
  const Json routines = trace.Report({"--metric", "interrupts", "--thread", "CPU 1"})["functions"];
  EXPECT_EQ(FindBy(routines, "name", "0x10")["self"], 70'000);
  EXPECT_EQ(FindBy(routines, "name", "0x20")["self"], 30'000);
  EXPECT_EQ(trace.Folded({"--metric", "CacheMisses"}),
            (Counts{{"app.exe (100);app.exe!0x10;app.exe!0x20", 10'000}}));
  EXPECT_EQ(trace.Folded({"--metric", "faults"}), (Counts{{"app.exe (100);app.exe!0x50", 3}}));
  const Json endpoints = trace.Report(
      {"--metric", "network", "--by", "endpoint", "--process", "app.exe"})["endpoints"];
  ASSERT_EQ(endpoints.size(), 1U);
  EXPECT_EQ(FindBy(endpoints, "name", "203.0.113.9:443")["self"], 1500);
  EXPECT_EQ(MarkerCounts(trace)["TCP connect"], 1);
}

TEST(SystemEvents, FocusInputAndMarks) {
  const Scenario trace(WithApp(DesktopScenario()));
  EXPECT_EQ(
      trace.Rows("SELECT markers.name, tid, markers.start_ns / 1000000, markers.end_ns / 1000000 "
                 "FROM markers "
                 "JOIN threads t ON t.id = thread_id ORDER BY 3"),
      Json::parse(
          R"([["Keyboard focus", 1, 0, 10], ["Keyboard focus", 2, 10, 500], ["load", 1, 20, 50],
                            ["sizes", 1, 60, null], ["Mouse down", 1, 80, null], ["Frame", 1, 84, 100], ["Key down", 1, 90, null],
                            ["Input delay", 1, 150, 400], ["step two", 1, 500, null]])"));
  EXPECT_EQ(trace.Rows("SELECT DISTINCT name, value FROM counters"),
            Json::parse(R"json([["Package (mW)", 12500]])json"));
  EXPECT_EQ(
      trace.Rows(
          "SELECT count(*) FROM marker_fields WHERE text = 'Q' OR number = unicode('Q')")[0][0],
      0);
}

TEST(SystemEvents, AreSavedAndTheirFilesAndAddressesScrubbed) {
  const Scenario trace(WithApp(FileScenario() + ProcessorScenario()));
  const Words by_file = {"--metric", "file-io", "--by", "file"};
  EXPECT_EQ(FileOf(trace.Saved()).Report(by_file)["files"], trace.Report(by_file)["files"]);
  const Files stored({TRACELODE_SOURCE_DIR "/tests/data/version1-io.tlode"});
  EXPECT_EQ(stored.Report(by_file)["files"], trace.Report(by_file)["files"]);
  EXPECT_EQ(stored.Rows("SELECT * FROM slices"), trace.Rows("SELECT * FROM slices"));
  const FileOf scrubbed(trace.Saved({"--scrub"}));
  const std::string tables = scrubbed.Text("export", {"--format", "jsonl", "-o", "-"});
  for (const char* secret : {"diary", "private", "log.txt", "203.0.113.9", "192.0.2.1"}) {
    EXPECT_THAT(trace.Text("export", {"--format", "jsonl", "-o", "-"}), HasSubstr(secret));
    EXPECT_THAT(tables, Not(HasSubstr(secret)));
  }
  EXPECT_EQ(TotalOf(scrubbed, "file-io"), (Json{1300, 2}));
  EXPECT_EQ(MarkerCounts(scrubbed), MarkerCounts(trace));
}

}  // namespace
}  // namespace tracelode::test
