#include "support/record/provided.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

constexpr const char* kSplitScript = R"(
function heavy() { let sum = 0; for (let i = 0; i < 3e6; i++) sum += i % 3; return sum; }
function light() { let sum = 0; for (let i = 0; i < 1e6; i++) sum += i % 3; return sum; }
function main() { let sum = 0; for (let i = 0; i < 400; i++) sum += heavy() + light(); return sum; }
performance.mark('no permission is asked for this');
console.log(main());)";

constexpr const char* kSplitPython = R"(
def heavy():
    total = 0
    for i in range(300000): total += i % 3
    return total
def light():
    total = 0
    for i in range(100000): total += i % 3
    return total
def main():
    print(sum([heavy() + light() for _ in range(200)]))
main())";

// C2 inlines both into main().
constexpr const char* kSplitJava = R"(public class Split {
  static long heavy(long sum) { for (int i = 0; i < 3000; i++) sum += (sum ^ i) % 3; return sum; }
  static long light(long sum) { for (int i = 0; i < 1000; i++) sum += (sum ^ i) % 3; return sum; }
  public static void main(String[] words) {
    long sum = 0;
    for (int i = 0; i < 200000; i++) sum += heavy(sum) + light(sum);
    System.out.println(sum);
  }
})";

class SplitProgram : public Recorded {
 public:
  SplitProgram() {
    Write("split.js", kSplitScript);
    Write("split.py", kSplitPython);
    Write("Split.java", kSplitJava);
  }

  // A shell starts it, so the runtime is not known in advance. Its outputs must not change.
  void RecordUnderShell(const std::string& command) {
    ASSERT_EQ(Run({"sh", "-c", command + " >plain 2>&1"}), 0) << ReadFile(PathOf("plain"));
    Words expected = Listing();
    ASSERT_EQ(Record({"--", "sh", "-c", command + " >recorded 2>&1; exit $?"}), 0) << Log();
    EXPECT_EQ(ReadFile(PathOf("recorded")), ReadFile(PathOf("plain")));
    expected.emplace_back("recorded");
    EXPECT_THAT(Listing(), testing::UnorderedElementsAreArray(expected));
    const Json processes = Info()["processes"];
    for (const Json& process : processes)
      EXPECT_FALSE(std::filesystem::exists("/tmp/perf-" + process["pid"].dump() + ".map"));
  }

  void ExpectSplit(const std::string& prefix, const std::string& kind,
                   const std::string& tier) const {
    const Counts stacks = Folded();
    EXPECT_NEAR(HeavyShare(stacks, prefix + "heavy", prefix + "light"), 75, 3);
    EXPECT_GE(WeightOf(stacks, {prefix + "main", prefix + "heavy"}),
              WeightOf(stacks, {prefix + "heavy"}) * 99 / 100);
    EXPECT_LE(WeightOf(stacks, {"[truncated]"}), Sum(stacks) / 100);
    const Json rows = Rows(
        "SELECT DISTINCT kind, tier FROM stacks JOIN functions ON functions.id = function_id "
        "WHERE name = '" +
        prefix + "heavy'");
    EXPECT_THAT(rows, testing::Contains(Json::array({kind, tier})));
  }
};

TEST(LongRecordDeno, NamesItsScripts) {
  SKIP_WITHOUT(Provided("deno-2"));
  SplitProgram trace;
  trace.RecordUnderShell(Provided("deno-2/bin/deno") + " run split.js");
  trace.ExpectSplit("", "js", "turbofan");
}

TEST(LongRecordDeno, MayStillRunTheProgramsThatItIsAllowed) {
  SKIP_WITHOUT(Provided("deno-2"));
  SplitProgram trace;
  trace.Write("run.js", "await new Deno.Command('/bin/echo', { args: ['hi'] }).spawn().status;");
  trace.RecordUnderShell(Provided("deno-2/bin/deno") + " run --allow-run=/bin/echo run.js");
}

TEST(LongRecordBun, NamesItsFunctions) {
  SKIP_WITHOUT(Provided("npm"));
  SplitProgram trace;
  trace.RecordUnderShell(Provided("npm/node_modules/@oven/bun-linux-x64/bin/bun") + " split.js");
  trace.ExpectSplit("", "js", "ftl");
}

TEST(LongRecordBun, OneThatAJitdumpWouldCrashRunsWithout) {
  SKIP_WITHOUT(Provided("bun-1.3.11"));
  SplitProgram trace;
  trace.RecordUnderShell(Provided("bun-1.3.11/bin/bun") + " split.js");
  EXPECT_THAT(trace.Log(), HasSubstr("cannot write a jitdump"));
  EXPECT_GT(trace.Problems()["runtime_without_names"], 100);
}

class LongRecordPython : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override { SKIP_WITHOUT(python_); }

  const std::string python_ = Provided(GetParam()) + "/bin/python";
  SplitProgram trace_;
};

TEST_P(LongRecordPython, NamesItsFunctions) {
  trace_.RecordUnderShell(python_ + " split.py");
  trace_.ExpectSplit("", "python", "interpreter");
}

TEST_P(LongRecordPython, KeepsItsNamesWhenItIsKilled) {
  ASSERT_EQ(trace_.Record({"--duration", "700ms", "--", python_, "split.py"}), 0);
  EXPECT_GT(WeightOf(trace_.Folded(), {"^>_start", "main", "heavy"}), 100);
}

TEST_P(LongRecordPython, RecursesAsDeeplyAndKeepsItsOwnSiteModule) {
  trace_.Shell("mkdir own && echo 'print(\"own site module\")' >own/sitecustomize.py");
  trace_.Write("deep.py", R"(import sys, time
sys.setrecursionlimit(10**6)
def descend(depth): return descend(depth + 1) if depth < 100000 else depth
print(descend(0), sys.path, sys.modules['sitecustomize'].__file__)
time.sleep(0.3))");
  trace_.RecordUnderShell("PYTHONPATH=own " + python_ + " -B deep.py");
  EXPECT_EQ(trace_.Problems()["python_names_stopped"], 1);
}

INSTANTIATE_TEST_SUITE_P(, LongRecordPython,
                         testing::Values("python-3.12", "python-3.13.0", "python-3.14"));

// The trampolines of 3.13.0 keep no frame pointer, and perf.data has no memory to read.
TEST(LongRecordPythonWithPerf, IsUnwoundByItsJitdumpsRecords) {
  SKIP_WITHOUT(Provided("python-3.13.0"));
  SplitProgram trace;
  trace.Shell("perf record -q -o trace.tlode -k mono -F 1000 --call-graph dwarf,16384 " +
              Provided("python-3.13.0/bin/python") + " -X perf_jit split.py");
  trace.Shell("mv /tmp/jit-" + trace.Info()["processes"].back()["pid"].dump() + ".dump .");
  trace.ExpectSplit("", "python", "interpreter");
}

class LongRecordJava : public testing::TestWithParam<const char*> {};

TEST_P(LongRecordJava, NamesItsMethodsAndTheirLines) {
  const std::string bin = Provided(GetParam()) + "/bin/";
  SKIP_WITHOUT(bin);
  SplitProgram trace;
  trace.Shell(bin + "javac Split.java");
  trace.RecordUnderShell(bin + "java Split");
  trace.ExpectSplit("Split.", "java", "c2");
  EXPECT_THAT(trace.Text("report", {"--lines"}), HasSubstr("Split.light Split.java:3\n"));
  EXPECT_EQ(trace.Problems()["unnamed_frames"], 0);
}

INSTANTIATE_TEST_SUITE_P(, LongRecordJava,
                         testing::Values("openjdk-8", "openjdk-17", "openjdk-25"));

TEST(LongRecordDoctor, SaysWhatEachRuntimeGives) {
  SKIP_WITHOUT(Provided("bun-1.3.11"));
  Recorded folder;
  std::string path;
  for (const char* name : {"deno-2", "bun-1.3.11", "python-3.14", "openjdk-25"})
    path += Provided(name) + "/bin:";
  folder.Run({"env", "PATH=" + path + "/usr/bin", TRACELODE_PROGRAM, "doctor"});
  for (const char* text : {"deno names its JavaScript", "bun cannot write a jitdump",
                           "python3 names its functions", "java names its methods"})
    EXPECT_THAT(folder.Shell("tr -s ' \\n' ' ' <log"), HasSubstr(text));
}

}  // namespace
}  // namespace tracelode::test
