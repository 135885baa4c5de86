#include <fmt/core.h>

#include "support/record/recorded.h"

namespace tracelode::test {
namespace {

using testing::IsEmpty;

constexpr const char* kOldThenNew = R"(
  1ms js.load engine=v8 pid=100 start=0x2A470054CC40 size=1260 name=OldFunction
  5ms js.load engine=v8 pid=100 start=0x2A470054CC60 size=600 name=NewFunction
)";

TEST(Jit, LaterLoadReplacesCodeThatWasNeverUnloaded) {
  const Scenario trace(WithApp(kOldThenNew) + R"(
    0.5ms sample tid=1 stack=0x2A470054CD41
    2ms sample tid=1 stack=0x2A470054CD41
    3ms sample tid=1 stack=0x2A470054CD41
    6ms sample tid=1 stack=0x2A470054CD41
    7ms sample tid=1 stack=0x2A470054CC50  # Only the old function reached here.
  )");
  EXPECT_EQ(trace.Folded(), (Counts{{"app.exe (100);0x2a470054cd41", 1},
                                    {"app.exe (100);OldFunction", 2},
                                    {"app.exe (100);NewFunction", 1},
                                    {"app.exe (100);0x2a470054cc50", 1}}));
}

TEST(Jit, OneCachedStackKeyIsResolvedAtEachSamplesTime) {
  const Scenario trace(WithApp(kOldThenNew) + R"(
    2ms sample tid=1 ip=0x400020 key=0x77
    6ms sample tid=1 ip=0x400020 key=0x77
    9ms key.rundown key=0x77 stack=0x400010,0x2A470054CD41,0x400020
  )");
  EXPECT_EQ(trace.Folded({"--to", "5ms"}),
            (Counts{{"app.exe (100);app.exe!0x10;OldFunction;app.exe!0x20", 1}}));
  EXPECT_EQ(trace.Folded({"--from", "5ms"}),
            (Counts{{"app.exe (100);app.exe!0x10;NewFunction;app.exe!0x20", 1}}));
}

TEST(Jit, SharedOuterFramesAreResolvedAgainWhenTheirCodeChanges) {
  // Enough samples that the later ones find the earlier ones' outer frames cached.
  std::string text = WithApp(kOldThenNew);
  for (int sample = 0; sample < 5000; ++sample) {
    text += fmt::format("{}us sample tid=1 stack=0x2A470054CD41,0x400010*16,{}\n", 2000 + sample,
                        0x401000 + sample);
  }
  const Json functions = Scenario(text).Report()["functions"];
  EXPECT_EQ(FindBy(functions, "label", "OldFunction")["total"], 3000);
  EXPECT_EQ(FindBy(functions, "label", "NewFunction")["total"], 2000);
}

TEST(Jit, TiersAreOneFunction) {
  const Scenario trace(WithApp(R"(
    1ms source.load pid=100 id=7 url=http://localhost:8000/a.js
    1ms js.load pid=100 start=0x1000 source=7 line=3 column=14 name='LazyCompile:~f http://localhost:8000/a.js:3'
    1ms js.load pid=100 start=0x2000 source=7 line=3 column=14 name=^f
    1ms js.load pid=100 start=0x3000 source=7 line=3 column=14 name=*f
    1ms js.load pid=100 start=0x4000 name="JS:*'f http://localhost:8000/a.js:3:14"
    1ms js.load pid=100 start=0x5000 name='Ion: f (http://localhost:8000/a.js:3:14)'
    1ms js.load pid=100 start=0x6000 source=7 line=3 column=14 name=f engine=v8
    2ms sample tid=1 stack=0x1010
    3ms sample tid=1 stack=0x2010
    4ms sample tid=1 stack=0x3010
    5ms sample tid=1 stack=0x4010
    6ms sample tid=1 stack=0x5010
    7ms sample tid=1 stack=0x6010
  )"));
  EXPECT_EQ(trace.Folded(), (Counts{{"app.exe (100);f http://localhost:8000/a.js:3:14", 6}}));
  const Json functions = trace.Report()["functions"];
  ASSERT_EQ(functions.size(), 1U);
  EXPECT_EQ(functions[0]["name"], "f");
  EXPECT_EQ(functions[0]["url"], "http://localhost:8000/a.js");
  EXPECT_EQ(functions[0]["line"], 3);
  EXPECT_EQ(functions[0]["column"], 14);
  EXPECT_EQ(functions[0]["self_by_tier"],
            (Json{{"interpreter", 1}, {"baseline", 1}, {"turbofan", 2}, {"ion", 1}}));
}

TEST(Jit, BuiltinsHandlersAndWasmHaveTheirOwnKinds) {
  const Scenario trace(WithApp(R"(
    1ms js.load pid=100 start=0x1000 name=Builtin:ArraySort
    1ms js.load pid=100 start=0x2000 name=BytecodeHandler:AddSmi
    1ms js.load pid=100 start=0x3000 name=JS:fib-1-liftoff
    1ms js.load pid=100 start=0x4000 name=JSEntry line=0xFFFFFFFF column=0xFFFFFFFF engine=v8
    1ms js.load pid=100 start=0x5000 name= line=1 column=1 engine=v8
    2ms sample tid=1 stack=0x5010,0x4010,0x1010,0x2010,0x3010
  )"));
  const Json functions = trace.Report()["functions"];
  EXPECT_EQ(FindBy(functions, "label", "ArraySort")["kind"], "builtin");
  EXPECT_EQ(FindBy(functions, "label", "AddSmi")["kind"], "bytecode-handler");
  EXPECT_EQ(FindBy(functions, "label", "fib")["kind"], "wasm");
  EXPECT_EQ(FindBy(functions, "label", "JSEntry")["kind"], "builtin");
  EXPECT_FALSE(FindBy(functions, "label", "JSEntry").contains("line"));
  EXPECT_EQ(FindBy(functions, "label", "(anonymous)")["kind"], "js");
}

TEST(Jit, RundownsNameTheSamplesBeforeThem) {
  const Scenario trace(WithApp(R"(
    1ms sample tid=1 stack=0x1010,0x2010,0x3010,0x4010
    2ms js.present pid=100 start=0x1000 name=fromStartRundown
    2ms clr.present pid=100 start=0x4000 type=My.Type name=Early
    8ms js.rundown pid=100 start=0x2000 name=fromEndRundown source=1 line=2 column=3
    8ms clr.rundown pid=100 start=0x3000 type=My.Type name=Late
    9ms source.rundown pid=100 id=1 url=late.js
  )"));
  EXPECT_EQ(
      trace.Folded(),
      (Counts{
          {"app.exe (100);fromStartRundown;fromEndRundown late.js:2:3;My.Type.Late;My.Type.Early",
           1}}));
  EXPECT_THAT(trace.Problems(), IsEmpty());
}

TEST(Jit, RundownReachesBackOnlyToThePreviousOccupant) {
  const Scenario trace(WithApp(R"(
    2ms js.load pid=100 start=0x1000 size=0x20 name=first
    4ms js.unload pid=100 start=0x1000 size=0x20 name=first
    9ms js.rundown pid=100 start=0x1000 size=0x100 name=second
    1ms sample tid=1 stack=0x1010
    3ms sample tid=1 stack=0x1010
    3.5ms sample tid=1 stack=0x1080
    5ms sample tid=1 stack=0x1010
  )"));
  EXPECT_EQ(trace.Folded(), (Counts{{"app.exe (100);0x1010", 1},
                                    {"app.exe (100);first", 1},
                                    {"app.exe (100);0x1080", 1},
                                    {"app.exe (100);second", 1}}));
}

TEST(Jit, RundownOfLoadedCodeDoesNotBackdateIt) {
  const Scenario trace(WithApp(R"(
    1ms sample tid=1 stack=0x1010
    2ms js.load pid=100 start=0x1000 name=f
    3ms sample tid=1 stack=0x1010
    9ms js.rundown pid=100 start=0x1000 name=f
  )"));
  EXPECT_EQ(trace.Folded(), (Counts{{"app.exe (100);0x1010", 1}, {"app.exe (100);f", 1}}));
}

TEST(Jit, RundownThatContradictsLiveCodeIsAProblem) {
  const Scenario trace(WithApp(R"(
    1ms js.load pid=100 start=0x1000 name=moved
    9ms js.present pid=100 start=0x1040 name=other
  )"));
  EXPECT_EQ(trace.Problems(), (Counts{{"jit_rundown_conflicts", 1}}));
}

TEST(Jit, RundownsPoorerNameForTheSameRangeIsNoConflict) {
  const Scenario trace(WithApp(R"(
    1ms js.load pid=100 start=0x1000 name=RegExp:a+b
    1ms js.load pid=100 start=0x2000 name=moved
    2ms js.present pid=100 start=0x1000 name='RegExp:Regular expression code'
    2ms js.present pid=100 start=0x2000 name=other
    3ms sample tid=1 stack=0x1010
  )"));
  EXPECT_EQ(trace.Report()["functions"][0]["name"], "a+b");
  EXPECT_EQ(trace.Problems(), (Counts{{"jit_rundown_conflicts", 1}}));
}

// The events are those of Node 22 for Windows, which ran examples/phases.js under Wine.
TEST(Jit, RealEventsOfV8GiveTheKnownCallChains) {
  const Files trace({TRACELODE_SOURCE_DIR "/tests/data/node22-phases.etl.gz"});
  const Counts stacks = trace.Folded({"--no-symbols"});
  for (const Words& chain : {Words{"main", "phaseScript", "fibonacci"},
                             {"main", "phaseWasm", "scramble"},
                             {"main", "phaseSort", "ArrayTimSort", "byLastDigits"}}) {
    EXPECT_GT(WeightOf(stacks, chain), 10) << chain.back();
    EXPECT_GE(WeightOf(stacks, chain), WeightOf(stacks, {"main", chain.back()}) * 97 / 100)
        << chain.back();
  }
  const Json functions = trace.Report({"--no-symbols"})["functions"];
  const Json& fibonacci = FindBy(functions, "name", "fibonacci");
  EXPECT_EQ(fibonacci["url"], R"(C:\example\phases.js)");
  EXPECT_EQ(fibonacci["line"], 56);
  EXPECT_EQ(FindBy(functions, "name", R"([a-z]+\d+)")["kind"], "regexp");
  EXPECT_EQ(FindBy(functions, "name", "ArrayTimSort")["kind"], "builtin");
  EXPECT_EQ(trace.Problems().count("jit_rundown_conflicts"), 0U);
}

TEST(Jit, UnloadEndsCodeAndNamesWhatHadNoLoad) {
  const Scenario trace(WithApp(R"(
    1ms clr.load pid=100 start=0x1000 type=T name=Loaded
    2ms sample tid=1 stack=0x1010,0x2010
    3ms clr.unload pid=100 start=0x1000 type=T name=Loaded
    3ms js.unload pid=100 start=0x2000 name=olderThanTheTrace
    4ms sample tid=1 stack=0x1010,0x2010
  )"));
  EXPECT_EQ(trace.Folded(), (Counts{{"app.exe (100);T.Loaded;olderThanTheTrace", 1},
                                    {"app.exe (100);0x1010;0x2010", 1}}));
}

TEST(Jit, ReusedPidInheritsNothing) {
  const Scenario trace(WithApp(R"(
    1ms source.load pid=100 id=1 url=first.js
    1ms js.load pid=100 start=0x1000 name=f source=1 line=1 column=1
    2ms sample tid=1 stack=0x400010,0x1010,0x3010
    3ms process.end pid=100 name=app.exe
    4ms process.start pid=100 name=other.exe
    4ms thread.start pid=100 tid=1
    5ms js.load pid=100 start=0x2000 name=g source=1 line=1 column=1
    6ms sample tid=1 stack=0x400010,0x1010,0x2010,0x3010
    9ms js.rundown pid=100 start=0x3000 name=h
  )"));
  EXPECT_EQ(trace.Folded(), (Counts{{"app.exe (100);app.exe!0x10;f first.js:1:1;0x3010", 1},
                                    {"other.exe (100);0x400010;0x1010;g;h", 1}}));
}

TEST(Jit, SourceIdsArePerIsolateAndCanBeReused) {
  const Scenario trace(WithApp(R"(
    1ms source.load pid=100 context=0xA id=1 url=page.js engine=v8
    1ms source.load pid=100 context=0xB id=1 url=worker.js engine=v8
    2ms js.load pid=100 context=0xA source=1 start=0x1000 name=f line=1 column=1 engine=v8
    2ms js.load pid=100 context=0xB source=1 start=0x2000 name=f line=1 column=1 engine=v8
    3ms source.unload pid=100 context=0xB id=1 url=worker.js
    4ms source.load pid=100 context=0xB id=1 url=next.js
    4ms js.load pid=100 context=0xB source=1 start=0x3000 name=f line=1 column=1
    5ms sample tid=1 stack=0x1010,0x2010,0x3010
  )"));
  EXPECT_EQ(trace.Folded(),
            (Counts{{"app.exe (100);f page.js:1:1;f worker.js:1:1;f next.js:1:1", 1}}));
}

TEST(Jit, CallerAtAFunctionsEndIsThatFunction) {
  const Scenario trace(WithApp(R"(
    1ms js.load pid=100 start=0x1000 size=0x100 name=endsInACall
    1ms js.load pid=100 start=0x1100 size=0x100 name=neighbour
    1ms js.load pid=100 start=0x2000 size=0x100 name=faultedAtEntry
    2ms sample tid=1 stack=0x2000,0x1100,0x1100
  )"));
  EXPECT_EQ(trace.Folded(), (Counts{{"app.exe (100);faultedAtEntry;endsInACall;neighbour", 1}}));
}

TEST(Jit, NamesWinInsideAModuleUntilAnotherIsLoadedThere) {
  const Scenario trace(WithApp(R"(
    1ms js.load pid=100 start=0x401000 name=Builtin:Embedded
    1ms js.load pid=100 start=0x500000 name=stale
    2ms sample tid=1 stack=0x401010,0x500010
    3ms image.load pid=100 base=0x500000 path=late.dll
    4ms sample tid=1 stack=0x401010,0x500010
  )"));
  EXPECT_EQ(trace.Folded(), (Counts{{"app.exe (100);Embedded;stale", 1},
                                    {"app.exe (100);Embedded;late.dll!0x10", 1}}));
}

TEST(Jit, CodeNeitherOutlivesNorPredatesAModuleAtItsAddress) {
  const Scenario trace(WithApp(R"(
    1ms js.load pid=100 start=0x500000 name=neverUnloaded
    3ms image.load pid=100 base=0x500000 path=plugin.dll
    5ms image.unload pid=100 base=0x500000 path=plugin.dll
    9ms js.rundown pid=100 start=0x500800 name=late
    2ms sample tid=1 stack=0x500010,0x500810
    4ms sample tid=1 stack=0x500010,0x500810
    6ms sample tid=1 stack=0x500010,0x500810
  )"));
  EXPECT_EQ(trace.Folded(), (Counts{{"app.exe (100);neverUnloaded;0x500810", 1},
                                    {"app.exe (100);plugin.dll!0x10;plugin.dll!0x810", 1},
                                    {"app.exe (100);0x500010;late", 1}}));
}

TEST(Jit, LateUnloadSparesTheSuccessor) {
  const Scenario trace(WithApp(R"(
    1ms js.load pid=100 start=0x1000 size=0x100 name=old
    2ms js.load pid=100 start=0x1000 size=0x200 name=new
    3ms js.unload pid=100 start=0x1000 size=0x100 name=old
    4ms sample tid=1 stack=0x1010
  )"));
  EXPECT_EQ(trace.Folded(), (Counts{{"app.exe (100);new", 1}}));
}

TEST(Jit, ThirtyTwoBitEngineOnASixtyFourBitKernel) {
  const Scenario trace(WithApp(R"(
    1ms source.load bits=32 pid=100 context=0xA id=1 url=größe.js
    1ms js.load bits=32 pid=100 context=0xA source=1 start=0xF0001000 name=測定😀 line=4 column=2
    2ms sample tid=1 stack=0xF0001010
  )"));
  EXPECT_EQ(trace.Folded(), (Counts{{"app.exe (100);測定😀 größe.js:4:2", 1}}));
}

}  // namespace
}  // namespace tracelode::test
