// record --heap-graph on real Node and Chromium, whose leaks are planted.
#include "support/record/recorded_page.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

Json KeepersIn(const Files& trace, Words options = {}) {
  options.insert(options.end(), {"--json", "--no-symbols"});
  return Json::parse(trace.Text("objects", options));
}

const Json& StepOf(const Json& answer, const std::string& label, size_t path = 0) {
  return FindBy(answer["paths"].at(path)["steps"], "label", label);
}

TEST(RecordHeapGraph, NodesKeeperAndMakerAfterTheScriptHasRunOut) {
  Recorded trace({"listeners.js"});
  ASSERT_EQ(trace.Record({"--heap-graph-at", "w?rm", "--", "node", "listeners.js"}), 0);
  const Json answer = KeepersIn(trace);
  EXPECT_EQ(StepOf(answer, "variable bus: EventEmitter")["count"], 1);
  EXPECT_EQ(StepOf(answer, "flush listeners: Array")["count"], 1);
  EXPECT_EQ(StepOf(answer, "element: closure onFlush")["count"], 50);
  EXPECT_THAT(answer["paths"][0]["allocated_by"].at(0)["function"],
              testing::StartsWith("Payload "));
  EXPECT_EQ(answer["detached_count"], 0);

  const Json growth = KeepersIn(trace, {"--since", "warm"})["growth"];
  EXPECT_EQ(growth["is_one_heap"], true);
  EXPECT_EQ(FindBy(growth["classes"], "name", "Payload")["new_count"], 40);
  EXPECT_EQ(
      trace.Rows("SELECT count(*) FROM heap_nodes WHERE name LIKE 'item %'", {"--no-symbols"}),
      Json::parse("[[0]]"));
  EXPECT_EQ(trace.Problems()["heap_graph_missing"], 0);
  // Node's program has gaps between its segments, and code without frame pointers at its start.
  EXPECT_THAT(trace.Text("export", {"--format", "folded", "--metric", "heap-total", "-o", "-"}),
              testing::Not(HasSubstr("[truncated];node!__libc_csu_init")));
  EXPECT_THAT(trace.Listing(), testing::ElementsAre("listeners.js"));
}

TEST(RecordHeapGraph, ChromiumsListenerByItsTypeAndBlinksHeap) {
  RecordedPage trace("dialogs.js");
  trace.RecordUntilDone({"--heap-graph-at", "ready"}, ChromiumCommand(trace.url()));
  ASSERT_EQ(trace.Interrupt(), 0) << trace.Log();
  const Json answer = KeepersIn(trace);
  EXPECT_EQ(StepOf(answer, "resize listener: closure onResize")["count"], 20);
  EXPECT_EQ(StepOf(answer, "variable dialog: Detached <dialog>")["count"], 20);
  // Each has a thousand paragraphs of four nodes.
  EXPECT_THAT(answer["detached_count"].get<int64_t>(), IsWithin(200, 80'020));
  EXPECT_EQ(FindBy(answer["snapshots"], "name", "ready")["thread"]["site"], "127.0.0.1");
  EXPECT_EQ(trace.Problems()["heap_graph_missing"], 0);
  // All dialogs are made in the task of the mark, just after it.
  EXPECT_EQ(answer["snapshots"].size(), 2U);
  EXPECT_EQ(
      StepOf(KeepersIn(trace, {"--since", "ready"}), "resize listener: closure onResize")["count"],
      20);
  EXPECT_EQ(trace.Problems()["heap_graph_late"], 0);

  const Words page = {"--no-symbols", "--process", "127.0.0.1", "--allocator", "blink_gc"};
  const int64_t detached = answer["detached_bytes"];
  EXPECT_THAT(Sum(trace.Folded(page)), IsWithin(detached / 4, detached));
  EXPECT_GE(trace.Rows("SELECT max(value) FROM counters WHERE name = 'blink-heap'",
                       {"--no-symbols"})[0][0],
            detached);
}

TEST(RecordHeapGraph, AProgramWithoutOneIsAProblem) {
  Recorded trace;
  ASSERT_EQ(trace.Record({"--heap-graph", "--", "true"}), 0);
  EXPECT_EQ(trace.Problems()["heap_graph_missing"], 1);
}

TEST(LongRecordHeapGraph, ChromiumStopsInTheFirstTaskOfAWorkerAndOfAnotherSitesPage) {
  RecordedPage trace("dialogs.js");
  trace.Write("page.html", R"(<script>
    debugger;
    setTimeout(() => location.replace(`http://localhost:${location.port}/next.html`), 1500);
    </script>)");
  trace.Write("next.html", R"(<script src=leak.js></script>
    <script>new Worker('leak.js').onmessage = () => fetch('/done')</script>)");
  trace.Write("leak.js", R"(
    class Kept {}
    const kept = [new Kept()];
    performance.mark('other');
    performance.mark(self.document ? 'warm page' : 'warm worker');
    for (let i = 0; i < (self.document ? 5 : 7); ++i) kept.push(new Kept());
    onmessage = () => kept;
    postMessage(kept.length);)");
  Words browser = ChromiumCommand(trace.url());
  for (std::string& word : browser) {
    if (word.starts_with("--host-resolver-rules")) word += ", EXCLUDE localhost";
  }
  trace.RecordUntilDone({"--heap-graph-at", "warm*"}, browser);
  ASSERT_EQ(trace.Interrupt(), 0) << trace.Log();
  for (const auto& [mark, count] : Counts{{"warm page", 5}, {"warm worker", 7}}) {
    const Json growth = KeepersIn(trace, {"--since", mark})["growth"];
    EXPECT_EQ(FindBy(growth["classes"], "name", "Kept")["new_count"], count) << mark;
  }
  EXPECT_THAT(FindBy(KeepersIn(trace)["snapshots"], "name", "warm worker")["thread"]["thread"],
              HasSubstr("DedicatedWorker"));
  // The page's first process has no heap at the end.
  EXPECT_EQ(KeepersIn(trace)["snapshots"].size(), 4U);
  EXPECT_EQ(trace.Problems()["heap_graph_late"] + trace.Problems()["heap_graph_missing"], 0);
}

TEST(LongRecordHeapGraph, AWorkerGivesOneOrIsAProblem) {
  Recorded trace;
  trace.Write("pool.js", R"(
    const { Worker, isMainThread, parentPort } = require('worker_threads');
    if (isMainThread) {
      const worker = new Worker(__filename);
      worker.on('message', () => (process.argv[2] ? worker.terminate() : process.exit()));
    } else {
      globalThis.kept = new (class OfWorker {})();
      parentPort.on('message', () => {}).postMessage('ready');
    })");
  ASSERT_EQ(trace.Record({"--heap-graph", "--", "node", "pool.js"}), 0);
  EXPECT_EQ(
      trace.Rows("SELECT count(*) FROM heap_nodes WHERE class = 'OfWorker'", {"--no-symbols"}),
      Json::parse("[[1]]"));
  EXPECT_EQ(trace.Problems()["heap_graph_missing"], 0);
  ASSERT_EQ(trace.Record({"--heap-graph-at", "typo", "--", "node", "pool.js", "terminate"}), 0);
  EXPECT_EQ(trace.Problems()["heap_graph_missing"], 2);
}

TEST(LongRecordHeapGraph, BeforeNodeRunsOutOfMemory) {
  Recorded trace;
  trace.Write("grow.js", "class Entry {}\nglobalThis.all = [];\nfor (;;) all.push(new Entry());");
  EXPECT_NE(trace.Record({"--heap-graph", "--", "node", "--max-old-space-size=32", "grow.js"}), 0);
  EXPECT_THAT(trace.Log(), HasSubstr("heap out of memory"));
  const Json answer = KeepersIn(trace);
  EXPECT_EQ(answer["snapshots"][0]["name"], "heap limit");
  EXPECT_GT(StepOf(answer, "property all: Array")["bytes"], 15 << 20);
}

TEST(LongRecordHeapGraph, AtCtrlCWhetherNodeIsIdleOrBusy) {
  for (const std::string waiting : {"setInterval(() => kept, 100);", "for (;;);"}) {
    Recorded trace;
    trace.Write("serve.js",
                "class Kept { text = 'own words'; }\nconst kept = new Kept();\n"
                "globalThis.use = () => kept;\nrequire('fs').writeFileSync('ready', '');\n" +
                    waiting);
    trace.StartRecording({"--heap-graph", "--keep-strings", "--", "node", "serve.js"});
    ASSERT_TRUE(Eventually([&] { return trace.Has("ready"); }));
    ASSERT_EQ(trace.Interrupt(), 0) << trace.Log();
    EXPECT_EQ(FindBy(KeepersIn(trace)["classes"], "name", "Kept")["count"], 1);
    EXPECT_EQ(
        trace.Rows("SELECT count(*) FROM heap_nodes WHERE name = 'own words'", {"--no-symbols"}),
        Json::parse("[[1]]"));
  }
}

}  // namespace
}  // namespace tracelode::test
