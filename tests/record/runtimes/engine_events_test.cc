// What stock browsers and Node say that they are doing, for an ordinary user with default flags.
#include <csignal>
#include <regex>

#include "support/record/recorded_page.h"
#include "support/viewed.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

// Each of its phases has one planted cause.
class JankPage : public RecordedPage {
 public:
  JankPage() : RecordedPage("jank.html") {}

  std::string page() const {
    return std::regex_replace(url(), std::regex("page.html"), "jank.html");
  }

  void RecordWhole(const Words& options, const Words& browser) {
    RecordUntilDone(options, browser);
    ASSERT_EQ(Interrupt(), 0) << Log();
  }

  std::string FirstLabelOf(const std::string& phase) const {
    return Report({"--no-symbols", "--by", "label", "--during", phase})["labels"].at(0)["name"];
  }

  int64_t CountOf(const std::string& slices) const {
    return Rows("SELECT count(*) FROM slices WHERE " + slices, {"--no-symbols"})[0][0];
  }

  void ExpectPlantedCauses(const std::string& main_thread) const {
    EXPECT_EQ(FirstLabelOf("layout"), "Layout");
    EXPECT_EQ(FirstLabelOf("style"), "Style");
    EXPECT_EQ(FirstLabelOf("garbage"), "GC");
    EXPECT_THAT(FirstLabelOf("blocking"), testing::StartsWith("JS"));
    // Two rounds over 400 paragraphs.
    EXPECT_GE(CountOf("category = 'Layout'"), 800);
    EXPECT_GT(CountOf("category = 'Frame'"), 10);
    EXPECT_GT(CountOf("category = 'Paint'"), 0);
    EXPECT_EQ(CountOf("category = 'Request' AND marker_id IN (SELECT marker_id FROM marker_fields "
                      "WHERE text LIKE '%?again')"),
              1);

    const Json info = Info({"--no-symbols"});
    EXPECT_EQ(FindBy(info["marker_names"], "name", "fetching")["intervals"], 1);
    EXPECT_EQ(FindBy(info["processes"], "site", "127.0.0.1")["role"], "renderer");
    EXPECT_GT(FindBy(info["processes"], "role", "browser")["samples"], 100);
    EXPECT_GT(FindBy(info["processes"], "role", "network")["samples"], 0);
    ExpectFirstScreenOn(main_thread);
    const Json task = LongestTaskOf("blocking");
    // Firefox rounds and jitters the page's clock, by up to a millisecond at each end.
    EXPECT_GE(task["duration_ns"], 398'000'000);
    EXPECT_EQ(task["thread"]["thread"], main_thread);
    EXPECT_EQ(FileOf(Saved({"--scrub", "--no-symbols"})).Rows("SELECT count(site) FROM processes"),
              Json::parse("[[0]]"));
  }

  void ExpectFirstScreenOn(const std::string& main_thread) const {
    const Viewed viewer(*this, {"--no-symbols"});
    const Json page = viewer["overview"]["processes"][0];
    EXPECT_THAT(page["label"], HasSubstr("127.0.0.1"));
    EXPECT_THAT(page["threads"][0]["label"], testing::StartsWith(main_thread));
    EXPECT_EQ(viewer.first_state(), "frames=merged&threads=" + page["threads"][0]["id"].dump());
    EXPECT_EQ(viewer["digest?during=layout&" + viewer.first_state()]["labels"][0]["name"],
              "Layout");
  }

  Json LongestTaskOf(const std::string& phase) const {
    return Report({"--no-symbols", "--tasks", "--during", phase})["tasks"].at(0);
  }

  void ExpectForcedLayoutUnderItsFunction() const {
    const Counts stacks = Folded({"--no-symbols", "--during", "layout", "--labels", "default"});
    EXPECT_GT(WeightOf(stacks, {"forceLayouts", "Layout"}), WeightOf(stacks, {"Layout"}) * 8 / 10);
    EXPECT_THAT(LongestTaskOf("layout")["script"].dump(), HasSubstr("forceLayouts"));
  }
};

TEST(RecordChromiumEvents, EachPlantedCauseLeadsItsPhase) {
  JankPage trace;
  trace.RecordWhole({}, ChromiumCommand(trace.page()));
  trace.ExpectPlantedCauses("CrRendererMain");
  trace.ExpectForcedLayoutUnderItsFunction();
  EXPECT_EQ(trace.Problems()["lost_jit_names"], 0);
  // It would be there had the recording turned off the fast parser for the page's innerHTML.
  const Counts stacks = trace.Folded({"--no-symbols"});
  EXPECT_EQ(WeightOf(stacks, {"buildPage>HTML"}), 0);
  // With an event for each of V8's tiering checks, hot loops would be several times slower.
  EXPECT_EQ(trace.Rows("SELECT count(*) FROM slices WHERE name GLOB '*BudgetInterrupt*'")[0][0], 0);
}

TEST(RecordFirefoxEvents, EachPlantedCauseLeadsItsPhase) {
  JankPage trace;
  trace.RecordWhole({}, FirefoxCommand(trace.page(), trace.PathOf("home/profile")));
  trace.ExpectPlantedCauses("GeckoMain");
  EXPECT_EQ(trace.Problems()["gecko_start_lost"], 0);
}

TEST(LongRecordFirefoxEvents, GeckoNamesTheFunctionThatForcesLayout) {
  JankPage trace;
  trace.RecordWhole({"--gecko"}, FirefoxCommand(trace.page(), trace.PathOf("home/profile")));
  trace.ExpectPlantedCauses("GeckoMain");
  trace.ExpectForcedLayoutUnderItsFunction();
}

TEST(LongRecordFirefoxEvents, AWorkersOwnScriptIsJs) {
  JankPage trace;
  trace.Write("worker.js", R"(const end = performance.now() + 1000;
    while (performance.now() < end) for (let n = 0; n < 1e5; n++) self.sum = Math.sqrt(n);
    fetch('/done');)");
  trace.Write("jank.html", "<script>new Worker('worker.js')</script>");
  trace.RecordWhole({}, FirefoxCommand(trace.page(), trace.PathOf("home/profile")));
  const Json report =
      trace.Report({"--by", "label", "--process", "127.0.0.1", "--thread", "DOM Worker"});
  EXPECT_EQ(report["labels"].at(0)["name"], "JS");
}

TEST(LongRecordFirefoxEvents, ALocalFilesProcessHasTheSameSiteAsInChromium) {
  JankPage trace;
  trace.Write("local.html",
              "<script>performance.mark('local'); setTimeout(() => new Image().src = '" +
                  std::regex_replace(trace.url(), std::regex("page.html"), "done") +
                  "', 500)</script>");
  trace.RecordWhole(
      {}, FirefoxCommand("file://" + trace.PathOf("local.html"), trace.PathOf("home/profile")));
  EXPECT_EQ(trace.Rows("SELECT count(*) FROM markers WHERE name = 'local'",
                       {"--no-symbols", "--process", "file://"}),
            Json::parse("[[1]]"));
}

TEST(LongRecordFirefoxEvents, AnOverwrittenStartIsAProblem) {
  const Variable buffer("MOZ_PROFILER_STARTUP_ENTRIES", "128MiB");
  JankPage trace;
  trace.Write("jank.html", R"(<script>setTimeout(() => {
    const name = 'x'.repeat(20000);
    for (let n = 0; n < 8000; n++) { performance.mark(name); performance.clearMarks(); }
    setTimeout(fetch, 1000, '/done');
  }, 3000);</script>)");
  trace.RecordWhole({}, FirefoxCommand(trace.page(), trace.PathOf("home/profile")));
  EXPECT_GT(trace.Problems()["gecko_start_lost"], 0);
}

TEST(LongRecordChromiumEvents, AFlagTurnsThemOffAndAHangIsATask) {
  JankPage trace;
  trace.RecordWhole({"--no-engine-events"}, ChromiumCommand(trace.page()));
  EXPECT_EQ(trace.CountOf("true"), 0);
  EXPECT_GT(trace.Report({"--during", "layout", "--thread", "CrRendererMain"})["total"], 20);

  JankPage hung;
  hung.Write("jank.html", R"(<script>function hang() {
    const request = new XMLHttpRequest();
    const end = performance.now() + 1000;
    while (performance.now() < end);
    request.open('GET', '/done', false);
    request.send();
    for (;;);
  }
  setTimeout(hang, 500);</script>)");
  hung.RecordWhole({}, ChromiumCommand(hung.page()));
  const Json task = hung.Report({"--tasks", "--process", "renderer"})["tasks"].at(0);
  EXPECT_GE(task["duration_ns"], 999'000'000);
  EXPECT_THAT(task["script"].dump(), HasSubstr("hang"));
}

constexpr const char* kDeoptimisingScript = R"(
function sumOfX(points) { let sum = 0; for (const point of points) sum += point.x; return sum; }
function sumOften(name, shapes) {
  const points = Array.from({ length: 1000 }, (_, n) => ({ ['key' + (n % shapes)]: 0, x: n }));
  console.time(name);
  for (let round = 0; round < 10000; round++) sumOfX(points);
  console.timeEnd(name);
}
sumOften('oneShape', 1);
sumOften('manyShapes', 12);
for (let n = 0; n < 300000; n++) globalThis.kept = [n, {}];
gc();
gc();
process.kill(process.pid, 'SIGKILL');)";

int64_t CountMatches(const std::string& text, const std::string& pattern) {
  const std::regex expression(pattern);
  return std::distance(std::sregex_iterator(text.begin(), text.end(), expression), {});
}

TEST(RecordNodeEvents, CollectionsDeoptimisationsAndTimersSurviveAKill) {
  Recorded trace;
  trace.Write("shapes.js", kDeoptimisingScript);
  ASSERT_EQ(trace.Record({"--", "node", "--expose-gc", "--trace-gc", "--no-turbo-inlining",
                          "--no-concurrent-recompilation", "shapes.js"}),
            128 + SIGKILL);
  EXPECT_THAT(trace.Log(), testing::Not(HasSubstr("bailout")));
  const Json names = trace.Info()["marker_names"];
  EXPECT_EQ(FindBy(names, "name", "MajorGC")["count"], CountMatches(trace.Log(), "ms: Mark-"));
  // One may come before the recorder's script has run, and up to four in Node 18.
  const int64_t scavenges = CountMatches(trace.Log(), "ms: Scavenge");
  EXPECT_THAT(FindBy(names, "name", "MinorGC")["count"].get<int64_t>(),
              IsNode18() ? IsWithin(2, scavenges - 2) : IsWithin(1, scavenges));

  const Json during = trace.Report({"--during", "manyShapes"})["deoptimisations"];
  EXPECT_EQ(FindBy(during, "name", "sumOfX")["reason"], "wrong map");
  EXPECT_THAT(trace.Report({"--during", "oneShape"})["deoptimisations"].dump(),
              testing::Not(HasSubstr("wrong map")));
  EXPECT_THAT(trace.Text("report"), testing::ContainsRegex("sumOfX [^\n]* wrong map"));
  EXPECT_THAT(trace.Listing(), testing::ElementsAre("shapes.js"));
}

TEST(RecordNodeEvents, AWorkerHasItsOwnAndAFlagOrAnotherLogLeavesV8Alone) {
  Recorded trace;
  trace.Write("worker.js", R"(
    const { Worker, isMainThread } = require('worker_threads');
    if (isMainThread) new Worker(__filename); else gc();)");
  const std::string query =
      "SELECT count(*) FROM slices s JOIN threads t ON t.id = thread_id JOIN processes p ON p.id = "
      "process_id WHERE s.name = 'MajorGC' AND tid != pid";
  ASSERT_EQ(trace.Record({"--", "node", "--expose-gc", "worker.js"}), 0) << trace.Log();
  EXPECT_EQ(trace.Rows(query)[0][0], 1);
  EXPECT_EQ(trace.Problems()["node_events_missing"], 0);

  // V8 aborts if it cannot open the file for a deoptimisation's trace.
  trace.Write("crowded.js", std::string("process.stdout.write(''); try { for (;;) "
                                        "require('fs').openSync('/dev/null'); } catch {}") +
                                kDeoptimisingScript);
  EXPECT_EQ(trace.Record({"--", "sh", "-c", "ulimit -n 100; exec node --expose-gc crowded.js"}),
            128 + SIGKILL)
      << trace.Log();
  EXPECT_THAT(trace.Report()["deoptimisations"].dump(), HasSubstr("wrong map"));

  ASSERT_EQ(trace.Record({"--no-engine-events", "--", "node", "--expose-gc", "worker.js"}), 0);
  EXPECT_EQ(trace.Rows("SELECT count(*) FROM slices")[0][0], 0);

  trace.Write("shapes.js", kDeoptimisingScript);
  trace.Record({"--", "node", "--expose-gc", "--trace-deopt", "shapes.js"});
  EXPECT_THAT(trace.Log(), HasSubstr("wrong map"));
  EXPECT_EQ(trace.Problems()["node_events_missing"], 1);
}

}  // namespace
}  // namespace tracelode::test
