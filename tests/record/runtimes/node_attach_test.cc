#include <unistd.h>

#include <csignal>
#include <regex>
#include <thread>

#include "record/linux/kernel/permissions.h"
#include "support/record/provided.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

// caller_N calls leaf_N and nothing else, and each pair runs once. The others have known shares,
// and the file "laps" has the time that each has taken.
constexpr const char* kChurningServer = R"(
function heavy(n) { let sum = 0; for (let i = 0; i < n * 3; i++) sum = (sum + i * i) | 0; return sum; }
function light(n) { let sum = 0; for (let i = 0; i < n; i++) sum = (sum + i * i) | 0; return sum; }
const kept = [];
function garbage() {
  for (let i = 0; i < 3000; i++) kept[i % 500] = (function shortLived() { return Array.from({ length: 4 }); })();
}
function evaluate(n) {
  eval(`(function caller_${n}() { return 1 + (function leaf_${n}() {
    let sum = 0; for (let i = 0; i < 3e4; i++) sum = (sum + i * ${n % 100}) | 0; return sum; })(); })`)();
}
const shapes = {};
shapes.größe = function () { for (let i = 0; i < 1e5; i++); };
const laps = { other: 0, heavy: 0, light: 0, garbage: 0, 'shapes.größe': 0 };
let last = 0;
function lap(name) { const now = performance.now(); laps[name] += now - last; last = now; }
let round = 0;
(function tick() {
  if (require('fs').existsSync('evaluate_only')) evaluate(++round);
  else {
    lap('other'), heavy(3e5), lap('heavy'), light(3e5), lap('light'), garbage(), lap('garbage');
    evaluate(++round), lap('other'), shapes.größe(), lap('shapes.größe');
    if (round % 50 === 0) require('fs').writeFileSync('next', JSON.stringify(laps)), require('fs').renameSync('next', 'laps');
  }
  if (round % 4 === 0) gc();
  if (round === 200) require('fs').writeFileSync('warm', '');
  if (!require('fs').existsSync('stop')) setImmediate(tick);
})();)";

class RunningNode : public Recorded {
 public:
  explicit RunningNode(const std::string& node = "node") : Recorded({"without_memory_reads"}) {
    Write("server.js", kChurningServer);
    // With inlining, Maglev would hide heavy() in its caller, as it does from a jitdump.
    const Words command = {node, "--expose-gc", "--max-inlined-bytecode-size=0", "server.js"};
    server.emplace(command, TempFolder::path(), PathOf("server.log"), RunAs::kOrdinaryUser);
    EXPECT_TRUE(Eventually([&] { return Has("warm"); }));
  }

  std::string pid() const { return std::to_string(server->pid()); }

  std::optional<BackgroundProgram> server;
};

// Of all frames that are scripts or may be, the percentage with a name.
double NamedShare(const Recorded& trace) {
  // Debian's Node 18 is a stripped library, whose own functions have no names either.
  const std::string other_kinds = IsNode18() ? " AND kind != 'native'" : "";
  const Json rows =
      trace.Rows("SELECT sum(kind = 'js'), sum(functions.name GLOB '0x*'" + other_kinds + R"()
    FROM samples JOIN stacks AS frame ON samples.stack_id BETWEEN frame.id AND frame.last_id
    JOIN functions ON functions.id = frame.function_id)");
  return 100 * rows[0][0].get<double>() / (rows[0][0].get<double>() + rows[0][1].get<double>());
}

void ExpectNoWrongPair(const Counts& stacks) {
  const std::regex pair(R"(caller_(\d+)[^;]*;leaf_(\d+))");
  int64_t pairs = 0;
  for (const auto& [stack, weight] : stacks) {
    std::smatch match;
    if (!std::regex_search(stack, match, pair)) continue;
    pairs += weight;
    EXPECT_EQ(match[1], match[2]) << stack;
  }
  EXPECT_GT(pairs, 10);
}

TEST(RecordNodeAttach, NamesAFlaglessNodeAndLeavesItAlone) {
  RunningNode trace;
  ASSERT_EQ(trace.Record({"--pid", trace.pid(), "--duration", "2s"}), 0) << trace.Log();
  const Counts stacks = trace.Folded();
  EXPECT_GE(NamedShare(trace), 98);
  EXPECT_NEAR(HeavyShare(stacks), 75, 4);
  EXPECT_GT(WeightOf(stacks, {"^>_start", "processImmediate>tick>garbage>shortLived"}), 0);
  ExpectNoWrongPair(stacks);

  const Json functions = trace.Report({"--limit", "10000"})["functions"];
  EXPECT_EQ(FindBy(functions, "name", "light")["label"],
            "light " + trace.PathOf("server.js") + ":3:15");
  EXPECT_EQ(FindBy(functions, "name", "shapes.größe")["kind"], "js");
  EXPECT_GT(FindBy(functions, "name", "heavy")["self_by_tier"]["turbofan"], 0);

  trace.Write("stop", "");
  EXPECT_EQ(trace.server->Wait(), 0);
  EXPECT_EQ(ReadFile(trace.PathOf("server.log")), "");
  EXPECT_THAT(trace.Listing(),
              testing::UnorderedElementsAre("laps", "server.js", "server.log", "stop", "warm",
                                            "without_memory_reads"));
}

// After a collection, a later pair gets the very addresses of the pair that was sampled.
TEST(RecordNodeAttach, ALateRecorderDoesNotTakeALaterScriptForTheSampledOne) {
  RunningNode trace;
  BackgroundProgram& recorder = trace.StartRecording({"--pid", trace.pid(), "--duration", "3s"});
  trace.Write("evaluate_only", "");
  while (!recorder.HasEnded()) {
    for (const int signal : {SIGSTOP, SIGCONT}) {
      kill(recorder.pid(), signal);
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  }
  ASSERT_EQ(recorder.Wait(), 0) << trace.Log();

  std::vector<int> rounds;
  for (const Json& row : trace.Rows(R"(
      SELECT CAST(substr(name, instr(name, '_') + 1) AS INTEGER)
      FROM samples JOIN stacks AS frame ON samples.stack_id BETWEEN frame.id AND frame.last_id
      JOIN functions ON functions.id = frame.function_id
      WHERE name GLOB 'caller_*' OR name GLOB 'leaf_*' ORDER BY time_ns)"))
    rounds.push_back(row[0]);
  EXPECT_GT(rounds.size(), 50U);
  EXPECT_TRUE(std::is_sorted(rounds.begin(), rounds.end())) << testing::PrintToString(rounds);
}

TEST(RecordNodeAttach, SaysWhichRuleForbidsIt) {
  RunningNode trace;
  ASSERT_EQ(trace.Run({"./without_memory_reads", TRACELODE_PROGRAM, "record", "--pid", trace.pid(),
                       "--duration", "500ms"}),
            0);
  EXPECT_THAT(trace.Log(), HasSubstr("because a seccomp filter or a security module forbids"));
  EXPECT_GT(trace.Problems()["runtime_memory_unreadable"], 50);

  // This kernel may have no Yama, and its settings are not ours to change.
  EXPECT_THAT(record::RuleAgainstReadingMemory(3).obstacle, HasSubstr("ptrace_scope is 3"));
}

class LongRecordNodeAttach : public testing::TestWithParam<const char*> {};

// Two runs cannot be compared with each other: the cost of garbage() follows the machine's load.
TEST_P(LongRecordNodeAttach, AgreesWithTheProgramsOwnClock) {
  const std::string node = *GetParam() == 0 ? "node" : Provided(GetParam()) + "/bin/node";
  if (*GetParam() != 0) SKIP_WITHOUT(node);
  RunningNode trace(node);
  const Json before = Json::parse(ReadFile(trace.PathOf("laps")));
  ASSERT_EQ(trace.Record({"--pid", trace.pid(), "--duration", "10s"}), 0);
  const Json after = Json::parse(ReadFile(trace.PathOf("laps")));
  trace.server.reset();
  EXPECT_GE(NamedShare(trace), 98);
  const Counts stacks = trace.Folded();
  ExpectNoWrongPair(stacks);

  const Words names = {"heavy", "light", "garbage", "shapes.größe"};
  const auto sampled = [&](const std::string& name) {
    return static_cast<double>(WeightOf(stacks, {name}));
  };
  const auto timed = [&](const std::string& name) {
    return after[name].get<double>() - before[name].get<double>();
  };
  const auto share = [&](const auto& cost, const std::string& name) {
    double total = 0;
    for (const std::string& other : names) total += cost(other);
    return 100 * cost(name) / total;
  };
  for (const std::string& name : names)
    EXPECT_NEAR(share(sampled, name), share(timed, name), 2) << name;
}

INSTANTIATE_TEST_SUITE_P(, LongRecordNodeAttach,
                         testing::Values("", "nodejs-22", "nodejs-24", "nodejs-26"));

TEST(LongRecordNodeAttachToAll, NamesEveryNode) {
  if (geteuid() != 0) GTEST_SKIP() << "--all needs root";
  RunningNode trace;
  ASSERT_EQ(trace.Record({"--all", "--duration", "2s"}, RunAs::kThisUser), 0);
  const Counts stacks = trace.Folded({"--process", trace.pid()});
  EXPECT_NEAR(HeavyShare(stacks), 75, 4);
  ExpectNoWrongPair(stacks);
}

}  // namespace
}  // namespace tracelode::test
