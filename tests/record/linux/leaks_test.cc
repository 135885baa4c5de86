#include <csignal>

#include "support/record/recorded.h"

// The default answer about memory must be the leak, however the program ends or binds.
namespace tracelode::test {
namespace {

constexpr int64_t kMiB = 1 << 20;

int64_t LiveIn(const Files& trace, const std::string& function) {
  return WeightOf(trace.Folded({"--metric", "heap-live"}), {function});
}

TEST(RecordLeaks, WhatIsFreedDuringTheExitWasHeld) {
  Recorded trace;
  trace.Write("a.cc", R"(
    #include <cstdlib>
    struct Cache { void* block; ~Cache() { free(block); free(malloc(999)); } } cache;
    extern "C" void Fill() { cache.block = malloc(5000); }
    int main(int count, char**) { Fill(); free(malloc(777)); if (count > 1) exit(0); })");
  trace.Shell("g++ a.cc -o app");
  for (const Words& command :
       {Words{"--heap=all", "--", "./app"}, Words{"--heap=all", "--", "./app", "exit"}}) {
    ASSERT_EQ(trace.Record(command), 0) << trace.Log();
    EXPECT_EQ(LiveIn(trace, "main"), 5000);
    EXPECT_EQ(LiveIn(trace, "Cache::~Cache()"), 0);
    EXPECT_FALSE(trace.Problems().contains("missed_frees"));
  }
}

TEST(RecordLeaks, NodesBuffersAndModuleVariablesOutliveItsExit) {
  Recorded trace;
  trace.Write("a.js", R"(
    const kept = [];
    function buffers() { for (let i = 0; i < 50; i++) kept.push(Buffer.alloc(1 << 20, 1)); }
    function arrays() { for (let i = 0; i < 200; i++) kept.push(new Array(13107).fill(1.5)); }
    buffers(); arrays();
    setTimeout(() => kept.length, 1500);)");
  ASSERT_EQ(trace.Record({"--heap", "--", "node", "a.js"}), 0) << trace.Log();
  EXPECT_THAT(LiveIn(trace, "buffers"), IsWithin(2 * kMiB, 50 * kMiB));
  EXPECT_THAT(LiveIn(trace, "arrays"), IsWithin(3 * kMiB, 20 * kMiB));
}

TEST(RecordLeaks, ModuleVariablesOutliveAnUncaughtException) {
  Recorded trace;
  trace.Write("a.js", R"(
    const kept = [];
    function arrays() { for (let i = 0; i < 200; i++) kept.push(new Array(13107).fill(1.5)); }
    arrays();
    setTimeout(() => { throw new Error(`${kept.length}`); }, 1500);)");
  ASSERT_EQ(trace.Record({"--heap", "--", "node", "a.js"}), 1) << trace.Log();
  EXPECT_THAT(LiveIn(trace, "arrays"), IsWithin(3 * kMiB, 20 * kMiB));
}

TEST(RecordLeaks, WorkingDataOfAScriptIsNone) {
  Recorded trace;
  trace.Write("a.js", R"(
    function churn() { const all = []; for (let i = 0; i < 1e5; i++) all.push({ i, s: 'x' + i }); }
    for (let i = 0; i < 40; i++) churn();)");
  ASSERT_EQ(trace.Record({"--heap", "--", "node", "a.js"}), 0) << trace.Log();
  EXPECT_LT(WeightOf(trace.Folded({"--allocator", "js"}), {"churn"}), kMiB);
}

TEST(RecordLeaks, JavaScriptHeapIsReadWhenTheRecordingStops) {
  Recorded trace;
  trace.Write("a.js", R"(
    const kept = [];
    (function arrays() { for (let i = 0; i < 100; i++) kept.push(new Array(13107).fill(1.5)); })();
    require('fs').writeFileSync('ready', '');
    setInterval(() => kept.length, 1000);)");
  BackgroundProgram& recorder = trace.StartRecording({"--heap", "--", "node", "a.js"});
  ASSERT_TRUE(Eventually([&] { return trace.Has("ready"); }));
  kill(recorder.pid(), SIGTERM);
  ASSERT_EQ(recorder.Wait(), 0) << trace.Log();
  EXPECT_THAT(LiveIn(trace, "arrays"), IsWithin(2 * kMiB, 10 * kMiB));
}

TEST(RecordLeaks, NodeThatSoonRunsOutOfMemoryShowsWhyOrSaysThatItCannot) {
  Recorded trace;
  trace.Write(
      "a.js",
      "const kept = []; (function hoards() { for (;;) kept.push(new Array(200).fill(1)); })();");
  trace.Record({"--heap", "--", "node", "--max-old-space-size=200", "a.js"});
  EXPECT_GT(LiveIn(trace, "hoards"), 100 * kMiB);

  trace.Record({"--heap", "--", "node", "-e", "process.kill(process.pid, 'SIGKILL')"});
  EXPECT_EQ(trace.Problems()["js_heap_unread"], 1);
}

TEST(RecordLeaks, DeeplyBoundLibraryIsSeenOrReported) {
  Recorded trace;
  trace.Write("plugin.c",
              "#include <stdlib.h>\nvoid* kept;\nvoid Swap(void* block) { free(block); kept = "
              "malloc(3000); }");
  trace.Write("host.c", R"(
    #define _GNU_SOURCE
    #include <dlfcn.h>
    #include <stdlib.h>
    void* Lend(void) { return malloc(8000); }
    int main(int count, char** words) {
      ((void (*)(void*))dlsym(dlopen(words[1], RTLD_LAZY | RTLD_DEEPBIND), "Swap"))(Lend());
    })");
  trace.Shell(
      "gcc -shared -fPIC plugin.c -o lazy.so && gcc -shared -fPIC -Wl,-z,now plugin.c -o sealed.so "
      "&& gcc host.c -Wl,-rpath,'$ORIGIN' -o host");
  for (const char* library : {"./lazy.so", "./sealed.so"}) {
    ASSERT_EQ(trace.Record({"--heap=all", "--", "./host", library}), 0) << trace.Log();
    EXPECT_EQ(LiveIn(trace, "Swap"), 3000) << library;
    EXPECT_EQ(LiveIn(trace, "Lend"), 0) << library;
  }
  ASSERT_EQ(trace.Record({"--heap=all", "--", "./host", "lazy.so"}), 0) << trace.Log();
  EXPECT_EQ(trace.Problems()["probe_bypassed"], 1);
}

TEST(RecordLeaks, ForksOfACrowdedProcessKeepTheirBlocks) {
  Recorded trace;
  trace.Write("a.c", R"(
    #include <pthread.h>
    #include <stdlib.h>
    #include <sys/wait.h>
    #include <unistd.h>
    void* Churn(void* unused) { for (int i = 0; i < 5000; ++i) free(malloc(64)); return 0; }
    int main() {
      pthread_t threads[200];
      for (int i = 0; i < 200; ++i) pthread_create(&threads[i], 0, Churn, 0);
      for (int i = 0; i < 100; ++i) { if (fork() == 0) _exit(malloc(777) == 0); wait(0); }
      for (int i = 0; i < 200; ++i) pthread_join(threads[i], 0);
    })");
  trace.Shell("gcc -fno-builtin a.c -o app");
  ASSERT_EQ(trace.Record({"--heap=all", "--", "./app"}), 0) << trace.Log();
  EXPECT_EQ(trace.Rows("select count(*) from allocations where size = 777")[0][0], 100);
  EXPECT_THAT(trace.Log(), testing::Not(testing::HasSubstr("has left")));
}

TEST(RecordLeaks, MallocsOwnMappingsBelongToItsCallers) {
  Recorded trace;
  trace.Write("a.c", R"(
    #include <pthread.h>
    #include <stdlib.h>
    void Large(void) { for (int i = 0; i < 25; ++i) malloc(4 << 20); }
    void Small(void) { for (int i = 0; i < 20000; ++i) malloc(1032); }
    void* InThread(void* unused) { for (int i = 0; i < 10000; ++i) malloc(1032); return 0; }
    void Freed(void) { free(realloc(malloc(40 << 20), 50 << 20)); }
    int main() {
      pthread_t thread;
      Large(); Small(); Freed();
      pthread_create(&thread, 0, InThread, 0);
      pthread_join(thread, 0);
    })");
  trace.Shell("gcc -w -fno-builtin a.c -o app");
  ASSERT_EQ(trace.Record({"--vm", "--", "./app"}), 0) << trace.Log();
  const Counts stacks = trace.Folded({"--metric", "vm-committed"});
  EXPECT_THAT(WeightOf(stacks, {"Large"}), IsWithin(kMiB, 100 * kMiB));
  EXPECT_THAT(WeightOf(stacks, {"Small"}), IsWithin(kMiB, 20 * kMiB));
  EXPECT_THAT(WeightOf(stacks, {"InThread"}), IsWithin(kMiB, 10 * kMiB));
  EXPECT_EQ(WeightOf(stacks, {"Freed"}), 0);
}

}  // namespace
}  // namespace tracelode::test
