// Heap snapshots that are built by hand, so that every size is known.
#include <random>

#include "support/harness.h"
#include "support/heap_snapshot.h"

namespace tracelode::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// 10 for the global, 120 for the document and the plumbing, 3 × 7,060 for the dialogs, and 360.
constexpr int64_t kLeakyPageBytes = 21'670;

Json ObjectsOf(const Files& trace, Words options = {}) {
  options.emplace_back("--json");
  return Json::parse(trace.Text("objects", options));
}

Words StepsOf(const Json& path) {
  Words labels;
  for (const Json& step : path["steps"]) labels.push_back(step["label"]);
  return labels;
}

void ExpectLeakyPage(const Files& trace) {
  const Json answer = ObjectsOf(trace);
  EXPECT_EQ(answer["total_bytes"], kLeakyPageBytes);
  EXPECT_EQ(answer["detached_count"], 6);
  EXPECT_EQ(answer["detached_bytes"], 15'000);
  const Json& rows = FindBy(answer["classes"], "name", "Row");
  EXPECT_EQ(rows["count"], 12);
  EXPECT_EQ(rows["self_bytes"], 6000);
  EXPECT_EQ(rows["retained_bytes"], 6000);
  EXPECT_EQ(FindBy(answer["classes"], "name", "Detached <div>")["retained_bytes"], 15'000);
  EXPECT_EQ(FindBy(answer["classes"], "name", "Function")["retained_bytes"], 21'150);
  EXPECT_EQ(FindBy(answer["classes"], "name", "Key")["retained_bytes"], 310);
  EXPECT_EQ(FindBy(answer["classes"], "name", "WeakMap")["retained_bytes"], 10);

  const Json& paths = answer["paths"];
  ASSERT_EQ(paths.size(), 2U);
  EXPECT_THAT(StepsOf(paths[0]), ElementsAre("global", "listener: closure onResize",
                                             "variable dialog: Detached <div>"));
  EXPECT_EQ(paths[0]["bytes"], 21'150);
  EXPECT_EQ(paths[0]["steps"][2]["bytes"], 15'000);
  EXPECT_EQ(paths[0]["steps"][1]["line"], 7);
  EXPECT_EQ(paths[0]["steps"][1]["count"], 3);
  EXPECT_THAT(StepsOf(paths[1]), ElementsAre("global", "listener: closure onResize",
                                             "variable rows: Row", "property next: Row"));
  EXPECT_EQ(paths[1]["bytes"], 6000);
  EXPECT_EQ(paths[1]["allocated_by"][0]["least_count"], 12);
  EXPECT_THAT(paths[1]["allocated_by"][0]["function"], testing::StartsWith("loadRows app.js:2"));
}

TEST(Objects, ClassesAndKeepersOfAPage) {
  const FileOf page(LeakyPageSnapshot());
  ExpectLeakyPage(page);
  const std::string text = page.Text("objects");
  EXPECT_THAT(text, HasSubstr("Detached DOM trees, which are in no document, take 14.6 KiB"));
  EXPECT_THAT(text, HasSubstr("listener: closure onResize (app.js:7)"));
  EXPECT_THAT(text, Not(HasSubstr("V8EventListener")));
}

TEST(Objects, ASavedGraphGivesTheSameAnswer) {
  ExpectLeakyPage(FileOf(FileOf(LeakyPageSnapshot()).Saved()));
  ExpectLeakyPage(Files({TRACELODE_SOURCE_DIR "/tests/data/version1-graph.tlode"}));
}

TEST(Objects, RetainersOfAClassOrAFunction) {
  const FileOf page(LeakyPageSnapshot());
  const Json values = ObjectsOf(page, {"--retainers", "Value"})["paths"];
  ASSERT_EQ(values.size(), 1U);
  EXPECT_THAT(StepsOf(values[0]),
              ElementsAre("global", "property key: Key", "WeakMap value: Value"));
  EXPECT_EQ(ObjectsOf(page, {"--retainers", "onResize"})["paths"][0]["bytes"], 21'150);
  const Json detached = ObjectsOf(page, {"--retainers", "Detached *"})["paths"];
  EXPECT_EQ(detached[0]["bytes"], 15'000);
  EXPECT_EQ(detached[0]["count"], 6);
  EXPECT_TRUE(IsRefused(page.Try("objects", {"--retainers", "Rows"}), 1, "no class or function"));
}

TEST(Objects, TheDominatorTreeIsAMetric) {
  const FileOf page(LeakyPageSnapshot());
  const Counts folded = page.Folded();
  EXPECT_EQ(Sum(folded), kLeakyPageBytes);
  const auto ends_with_tree = [](const auto& entry) {
    return entry.first.ends_with(";variable dialog: Detached <div>") && entry.second == 15'000;
  };
  EXPECT_THAT(folded, testing::Contains(testing::Truly(ends_with_tree)));
  EXPECT_EQ(page.Rows("SELECT sum(value) FROM weights WHERE metric = 'heap-graph'")[0][0],
            kLeakyPageBytes);
}

TEST(Objects, StringsAreKeptOnlyWhenAskedForAndNeverWhenScrubbed) {
  const FileOf page(LeakyPageSnapshot());
  const std::string all_names =
      "SELECT group_concat(name) FROM (SELECT name FROM heap_nodes UNION SELECT url FROM "
      "heap_nodes "
      "UNION SELECT name FROM heap_edges UNION SELECT label FROM functions)";
  const auto names_in = [&](const Words& options) -> std::string {
    return FileOf(page.Saved(options)).Rows(all_names)[0][0];
  };
  const std::string kept = names_in({"--keep-strings"});
  EXPECT_THAT(kept, HasSubstr("secret text \uFFFD \U0001F600"));
  EXPECT_THAT(kept, HasSubstr("secret title"));
  EXPECT_THAT(kept, HasSubstr("secret@mail.example"));
  EXPECT_THAT(names_in({}),
              AllOf(HasSubstr("intranet"), HasSubstr("next"), Not(HasSubstr("secret"))));
  EXPECT_THAT(names_in({"--keep-strings", "--scrub"}),
              AllOf(HasSubstr("onResize"), HasSubstr("system / Context"), Not(HasSubstr("secret")),
                    Not(HasSubstr("intranet")), Not(HasSubstr("users")), Not(HasSubstr("next"))));
  EXPECT_THAT(testing::PrintToString(page.Folded({"--scrub"})), Not(HasSubstr("next")));
}

// The definition: what the root no longer reaches without that object.
int64_t BytesLostWithout(size_t removed, const std::vector<std::vector<size_t>>& edges) {
  std::vector<bool> is_reached(edges.size());
  is_reached[removed] = true;
  for (std::vector<size_t> pending = {SnapshotBuilder::kGlobal}; !pending.empty();) {
    const size_t object = pending.back();
    pending.pop_back();
    if (is_reached[object]) continue;
    is_reached[object] = true;
    pending.insert(pending.end(), edges[object].begin(), edges[object].end());
  }
  return 10 * (1 + std::count(is_reached.begin() + 1, is_reached.end(), false));
}

TEST(Objects, RetainedSizesOfRandomGraphsFollowTheDefinition) {
  constexpr size_t kCount = 120;
  for (uint32_t seed = 1; seed <= 30; ++seed) {
    std::mt19937 random(seed);
    SnapshotBuilder heap;
    std::vector<std::vector<size_t>> edges(kCount);
    const auto link = [&](size_t from, size_t to) {
      edges[from].push_back(to);
      heap.SetProperty(from, "p", to);
    };
    for (size_t object = 2; object < kCount; ++object)
      link(object - 1 - random() % std::min<size_t>(object - 1, seed), heap.AddObject("A", 10));
    const auto any = [&] { return 1 + random() % (kCount - 1); };
    for (uint32_t extra = 0; extra < 4 * seed; ++extra) {
      link(any(), any());
      heap.Link(any(), "weak", "w", any());
    }
    const Json sizes =
        FileOf(heap.Text()).Rows("SELECT retained_bytes FROM heap_nodes ORDER BY node_id");
    for (size_t object = 1; object < kCount; ++object)
      ASSERT_EQ(sizes[object][0], BytesLostWithout(object, edges)) << seed << " " << object;
  }
}

TEST(Objects, AListOfAnyLengthNeedsNoStack) {
  constexpr int64_t kLength = 200'000;
  SnapshotBuilder heap;
  for (size_t link = SnapshotBuilder::kGlobal; link <= kLength; ++link) {
    heap.SetProperty(link, "next", heap.AddObject("Link", 8));
    heap.SetProperty(link + 1, "previous", link);
  }
  const Json answer = ObjectsOf(FileOf(heap.Text()));
  EXPECT_EQ(FindBy(answer["classes"], "name", "Link")["retained_bytes"], 8 * kLength);
  EXPECT_THAT(StepsOf(answer["paths"][0]), ElementsAre("global", "property next: Link"));
}

TEST(Objects, ADebuggersReferenceTakesNothingFromTheProgram) {
  SnapshotBuilder heap;
  const size_t owner = heap.AddObject("Owner", 10);
  const size_t inspected = heap.AddObject("Inspected", 500);
  const size_t handles = heap.Add("synthetic", "(Global handles)", 0);
  heap.SetProperty(SnapshotBuilder::kGlobal, "owner", owner);
  heap.SetProperty(owner, "field", inspected);
  heap.Link(SnapshotBuilder::kRoot, "element", "2", handles);
  heap.Link(handles, "internal", "DevTools console", inspected);
  heap.Link(owner, "weak", "cache", heap.AddObject("Garbage", 70));
  const Json answer = ObjectsOf(FileOf(heap.Text()));
  EXPECT_EQ(FindBy(answer["classes"], "name", "Owner")["retained_bytes"], 510);
  EXPECT_EQ(answer["total_bytes"], 590);
  EXPECT_EQ(StepsOf(answer["paths"][0]).back(), "property field: Inspected");
  EXPECT_THAT(StepsOf(answer["paths"][1]), ElementsAre("(held only weakly)"));
}

TEST(Objects, ARemovedFramesWindowIsNoRoot) {
  SnapshotBuilder heap;
  const size_t callback = heap.Add("closure", "hello", 10);
  const size_t frame = heap.AddObject("Window [JSGlobalObject]", 10);
  heap.SetProperty(SnapshotBuilder::kGlobal, "kept", callback);
  heap.Link(callback, "internal", "context", frame);
  heap.SetProperty(frame, "big", heap.AddObject("Big", 5000));
  EXPECT_THAT(StepsOf(ObjectsOf(FileOf(heap.Text()))["paths"][0]),
              testing::Contains("property kept: closure hello"));
}

TEST(Objects, ARingIsOnePathAndASparseIndexIsData) {
  SnapshotBuilder heap;
  const size_t list = heap.AddObject("List", 10);
  heap.Link(SnapshotBuilder::kGlobal, "element", "4111111111", list);
  for (size_t link = list; link <= list + 20; ++link) {
    const size_t next = link < list + 20 ? heap.AddObject("Timer", 100) : list;
    heap.SetProperty(link, "_idleNext", next);
    heap.SetProperty(next, "_idlePrev", link);
  }
  const FileOf file(heap.Text());
  EXPECT_EQ(ObjectsOf(file)["paths"][0]["bytes"], 2000);
  const std::string index = "SELECT max(number) FROM heap_edges";
  EXPECT_EQ(file.Rows(index)[0][0], nullptr);
  EXPECT_EQ(file.Rows(index, {"--keep-strings"})[0][0], 4'111'111'111);
}

// Each letter is a cached object, and its place in the alphabet its id.
std::string CacheSnapshot(const std::string& letters, const std::string& owner = "Cache") {
  SnapshotBuilder heap;
  const size_t cache = heap.AddObject(owner, 10);
  heap.SetProperty(SnapshotBuilder::kGlobal, "cache", cache);
  for (const char letter : letters)
    heap.Link(cache, "element", "0", heap.Add("object", "Entry", 100, letter));
  return heap.Text();
}

TEST(ObjectDiff, TwoAndThreeSnapshots) {
  const TempFolder folder;
  const std::string first = folder.Write("first", CacheSnapshot("ab"));
  const std::string second = folder.Write("second", CacheSnapshot("bcde"));
  const std::string third = folder.Write("third", CacheSnapshot("bdefgh"));

  const Json two = Json::parse(Files({first, third}).Text("diff", {"--json"}));
  EXPECT_EQ(two["growth"]["bytes_after"].get<int>() - two["growth"]["bytes_before"].get<int>(),
            400);
  EXPECT_EQ(FindBy(two["growth"]["classes"], "name", "Entry")["new_count"], 5);
  EXPECT_THAT(StepsOf(two["paths"][0]),
              ElementsAre("global", "property cache: Cache", "element: Entry"));
  EXPECT_EQ(two["paths"][0]["bytes"], 500);
  EXPECT_EQ(two["paths"][0]["steps"][2]["count"], 5);
  EXPECT_EQ(Json::parse(Files({third, first}).Text("diff", {"--json"}))["growth"]["is_one_heap"],
            false);

  const Files all({first, second, third});
  EXPECT_EQ(Json::parse(all.Text("diff", {"--json"}))["growth"]["new_bytes"], 200);
  EXPECT_EQ(ObjectsOf(all, {"--since", "first", "--until", "2"})["growth"]["new_bytes"], 200);
  EXPECT_EQ(ObjectsOf(all, {"--at", "second"})["total_bytes"], 420);
  EXPECT_TRUE(
      IsRefused(all.Try("objects", {"--at", "1", "--since", "2"}), 1, "follow one another"));
  EXPECT_EQ(Files({first, third}).Try("diff", {"--fail-above", "50%"}).status, 3);
}

TEST(ObjectDiff, IdsOfAnotherHeapAreNotTrusted) {
  const TempFolder folder;
  const std::string first = folder.Write("first", CacheSnapshot("abc", "Other"));
  const std::string second = folder.Write("second", CacheSnapshot("wxyz"));
  const Json growth = Json::parse(Files({first, second}).Text("diff", {"--json"}))["growth"];
  EXPECT_EQ(growth["is_one_heap"], false);
  EXPECT_EQ(FindBy(growth["classes"], "name", "Entry")["new_bytes"], 100);
  EXPECT_TRUE(IsRefused(Files({first, second, second}).Try("diff"), 1, "not of one heap"));
}

TEST(Objects, ACutOrDamagedSnapshotIsRefusedWithItsCause) {
  const std::string whole = LeakyPageSnapshot();
  for (size_t size = 100; size < whole.size(); size += 37)
    ASSERT_TRUE(IsRefused(FileOf(whole.substr(0, size)).Try("objects"), 1, "cut short")) << size;
  const auto with = [&](const std::string& from, const std::string& to) {
    return FileOf(std::string(whole).replace(whole.find(from), from.size(), to)).Try("objects");
  };
  EXPECT_TRUE(IsRefused(with("\"edges\":[7", "\"edges\":[7000"), 1, "an edge leads to no object"));
  EXPECT_TRUE(IsRefused(with("\"edges\":[7", "\"edges\":[8"), 1, "an edge leads to no object"));
  EXPECT_TRUE(IsRefused(with("\"nodes\":[1,0", "\"nodes\":[1,999"), 1, "a name that it lacks"));
  EXPECT_TRUE(IsRefused(with("\"nodes\":[1,0", "\"nodes\":[1,-1"), 1, "damaged"));
  EXPECT_TRUE(IsRefused(with("self_size", "size"), 1, "lacks the field self_size"));
  EXPECT_TRUE(IsRefused(with("\"node_count\":", "\"node_count\":99999999"), 1, "the limits are"));
}

TEST(Objects, ATraceWithoutSnapshotsSaysHowToGetOne) {
  const Scenario trace("1ms sample tid=1 stack=0x1010");
  const Outcome outcome = trace.Try("objects", {"--no-symbols"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.messages, HasSubstr("--heap-graph"));
}

}  // namespace
}  // namespace tracelode::test
