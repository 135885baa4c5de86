#include <unistd.h>

#include "support/record/recorded.h"

// Code whose name is hard to get, or easy to get wrong.
namespace tracelode::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kSpinningProgram = R"(
#include <pthread.h>
#include <time.h>
void* NAME(void* seconds) {
  while (clock() < (long)seconds * CLOCKS_PER_SEC / 5) for (volatile int i = 0; i < 1000000; ++i);
  return 0;
}
int main(int count, char** words) {
  pthread_t thread;
  if (count == 1) return NAME((void*)1) != 0;
  pthread_create(&thread, 0, NAME, (void*)100);
  pthread_exit(0);
})";

TEST(RecordNames, EachBuildWithoutAnIdKeepsItsOwn) {
  Recorded trace;
  trace.Write("a.c", kSpinningProgram);
  trace.Shell(
      "for name in First Later; do gcc -Wl,--build-id=none -DNAME=$name a.c -o $name; done");
  ASSERT_EQ(trace.Record({"--", "sh", "-c", "cp First app; ./app; rm app; cp Later app; ./app"}), 0)
      << trace.Log();
  EXPECT_THAT(WeightOf(trace.Folded(), {"First"}), IsWithin(40, 200));
  EXPECT_THAT(WeightOf(trace.Folded(), {"Later"}), IsWithin(40, 200));

  ASSERT_EQ(trace.Record({"--no-symbols", "--", "sh", "-c", "cp First app; ./app; cp Later app"}),
            0);
  EXPECT_EQ(WeightOf(trace.Folded(), {"Later"}), 0);
  EXPECT_GT(WeightOf(trace.Folded({"--symbols", trace.PathOf("First")}), {"First"}), 150);
}

TEST(RecordNames, ProgramThatRunsFromMemoryHasThem) {
  Recorded trace;
  trace.Write("a.c", kSpinningProgram);
  trace.Write("run.c", R"(
    #define _GNU_SOURCE
    #include <fcntl.h>
    #include <sys/mman.h>
    #include <sys/sendfile.h>
    #include <unistd.h>
    int main(int count, char** words) {
      const int file = memfd_create("payload", MFD_CLOEXEC);
      sendfile(file, open(words[1], O_RDONLY), 0, 1 << 30);
      return fexecve(file, words + 1, environ);
    })");
  trace.Shell(
      "gcc run.c -o run && gcc -DNAME=WithId a.c -o with && gcc -DNAME=WithoutId "
      "-Wl,--build-id=none a.c -o without");
  ASSERT_EQ(trace.Record({"--", "sh", "-c", "./run with; ./run without"}), 0) << trace.Log();
  EXPECT_GT(WeightOf(trace.Folded(), {"WithId"}), 150);
  EXPECT_GT(WeightOf(trace.Folded(), {"WithoutId"}), 150);
}

TEST(RecordNames, ProcessWhoseMainThreadHasEndedHasThem) {
  Recorded trace;
  trace.Write("a.c", kSpinningProgram);
  trace.Shell("gcc -DNAME=Survivor a.c -o app");
  ASSERT_EQ(trace.Run({"sh", "-c",
                       "./app leave & sleep 0.2; $0 record --pid $! --duration 300ms; kill $!",
                       TRACELODE_PROGRAM},
                      RunAs::kThisUser),
            0)
      << trace.Log();
  EXPECT_GT(WeightOf(trace.Folded(), {"Survivor"}), Sum(trace.Folded()) * 9 / 10);
}

TEST(RecordNames, InlinedOverloadsAndLambdasAreRowsOfTheirOwn) {
  Recorded trace;
  trace.Write("a.cc",
              "#define SPIN for (volatile int i = 0; i < 100000000; i = i + 1)\n"
              "static inline void work(int) { SPIN; }\n"
              "static inline void work(double) { SPIN; }\n"
              "int main() { work(1); work(1.0);\n"
              "  [] { SPIN; }(); [] { SPIN; }(); }\n");
  trace.Shell("g++ -O2 -g a.cc -o app");
  ASSERT_EQ(trace.Record({"--", "./app"}), 0) << trace.Log();
  const std::string report = trace.Text("report");
  for (const char* label : {"work (a.cc:2)", "work (a.cc:3)", "operator() (a.cc:5:", "main"})
    EXPECT_THAT(report, HasSubstr(label));
  EXPECT_EQ(
      trace.Rows("select count(distinct label) from functions where name like '%operator()'")[0][0],
      2);
}

TEST(RecordNames, LineTablesAloneKeepInlinedNamesakesApart) {
  for (const std::string compiler : {"g++", "clang++-14"}) {
    SCOPED_TRACE(compiler);
    Recorded trace;
    for (const std::string space : {"one", "two"}) {
      trace.Write(space + ".h", "namespace " + space +
                                    " { static inline __attribute__((always_inline)) void work() "
                                    "{ SPIN; } }\n");
    }
    trace.Write("a.cc",
                "#define SPIN for (volatile int i = 0; i < 100000000; i = i + 1) {}\n"
                "#include \"one.h\"\n"
                "#include \"two.h\"\n"
                "int main() { one::work(); two::work(); one::work();\n"
                "  [] { SPIN; }();\n"
                "  [] { two::work(); }(); }\n");
    trace.Shell(compiler + " -O2 -g1 a.cc -o app");
    ASSERT_EQ(trace.Record({"--", "./app"}), 0) << trace.Log();
    const std::string report = trace.Text("report");
    for (const char* label :
         {"work (one.h", "work (two.h", "operator() (a.cc:5)", "operator() (a.cc:6)"})
      EXPECT_THAT(report, HasSubstr(label));
    EXPECT_EQ(trace.Rows("select count(distinct label) from functions where name = 'work'")[0][0],
              2);
  }
}

TEST(RecordNames, NodesBuiltinsHaveOneNameAndItsLargePagesHaveTheirs) {
  Recorded trace;
  trace.Write("a.js", R"(
    const numbers = Array.from({length: 2e5}, (_, i) => (i * 7919) % 100003);
    for (let i = 0; i < 4; i++) JSON.parse(JSON.stringify(numbers)).sort((a, b) => a - b);)");
  ASSERT_EQ(trace.Record({"--", "node", "--use-largepages=silent", "a.js"}), 0) << trace.Log();
  const std::string stacks = trace.Text("export", {"--format", "folded", "-o", "-"});
  EXPECT_THAT(stacks, HasSubstr("JsonParser"));
  EXPECT_THAT(stacks, Not(HasSubstr("!Builtins_")));
  EXPECT_EQ(FindBy(trace.Report({"--limit", "0"})["functions"], "name", "MergeAt")["kind"],
            "builtin");
  EXPECT_FALSE(trace.Problems().contains("unnamed_frames"));
}

TEST(RecordNames, InlinedJavaScriptIsOnItsOwnLine) {
  SKIP_WITHOUT_NODE_COLUMNS();
  Recorded trace;
  trace.Write("library.js", std::string(18, '\n') +
                                "exports.dear = function dear(x) {\n  for (let i = 0; i < 60; i++) "
                                "x = (x * 31 + i) % 1000003;\n  return x;\n};");
  trace.Write("a.js",
              "const { dear } = require('./library.js');\nfunction outer(n) { let x = 1; while "
              "(n--) x = dear(x); return x; }\nfor (let i = 0; i < 200; i++) outer(10000);");
  ASSERT_EQ(trace.Record({"--", "node", "a.js"}), 0) << trace.Log();
  EXPECT_EQ(trace.Report({"--lines"})["functions"][0]["label"],
            "dear " + trace.PathOf("library.js") + ":20");
  EXPECT_THAT(trace.Text("export", {"--lines", "--format", "folded", "-o", "-"}),
              Not(HasSubstr("/a.js:20")));
}

TEST(RecordNames, MapBesideAScriptGivesItsLinesUnasked) {
  SKIP_WITHOUT_NODE_COLUMNS();
  Recorded trace;
  trace.Write(
      "sum.ts",
      "type Count = number;\nconst sumRemainders = (count: Count) => {\n  let sum = 0;\n"
      "  for (let i = 0; i < count; i++) sum = (sum + (i % 7919)) % 1000003;\n  return sum;\n};\n"
      "for (let i = 0; i < 100; i++) console.log(sumRemainders(1e6), sumRemainders(1));");
  trace.Shell(
      "esbuild sum.ts --bundle --minify --sourcemap --log-level=error --outfile=dist/sum.js");
  ASSERT_EQ(trace.Record({"--", "node", "dist/sum.js"}), 0) << trace.Log();
  trace.Shell("rm -r dist");
  EXPECT_EQ(trace.Report({"--lines"})["functions"][0]["label"],
            "sumRemainders " + trace.PathOf("sum.ts") + ":4");
}

}  // namespace
}  // namespace tracelode::test
