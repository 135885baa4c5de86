#include <fmt/core.h>

#include "support/harness.h"

namespace tracelode::test {
namespace {

TEST(Processes, EveryEventVersionGivesNameAndCommandLine) {
  for (const int bits : {32, 64}) {
    for (int version = 1; version <= 5; ++version) {
      for (const char* user : {"some", "none"}) {
        const Scenario trace(
            fmt::format("1ms process.start bits={} version={} user={} pid=100 parent=8 name=a.exe "
                        "command='a.exe ü'",
                        bits, version, user));
        const Json process = trace.Info()["processes"][0];
        SCOPED_TRACE(fmt::format("{} bits, version {}, user {}", bits, version, user));
        EXPECT_EQ(process["name"], "a.exe");
        EXPECT_EQ(process["parent_pid"], 8);
        EXPECT_EQ(process["command_line"], version >= 2 ? Json("a.exe ü") : Json());
        EXPECT_EQ(process["start_ns"], 1'000'000);
      }
    }
  }
}

TEST(Processes, EndRundownAloneDescribesEarlierSamples) {
  const Scenario trace(R"(
    1ms sample tid=1 ip=0x400010
    8ms image.rundown pid=100 base=0x400000 path=late.exe
    8ms thread.rundown pid=100 tid=1 name=Main
    9ms process.rundown pid=100 name=late.exe
  )");
  EXPECT_EQ(trace.Folded({"--thread", "Main"}), (Counts{{"late.exe (100);late.exe!0x10", 1}}));
}

TEST(Processes, ReusedTidFollowsItsNewProcess) {
  const Scenario trace(WithApp(R"(
    0s process.start pid=200 name=b.exe
    1ms sample tid=1 ip=0x10
    2ms thread.end pid=100 tid=1
    2.1ms sample tid=1 ip=0x20  # An ended thread still runs for a moment.
    3ms thread.start pid=200 tid=1
    4ms sample tid=1 ip=0x30
  )"));
  EXPECT_EQ(
      trace.Folded(),
      (Counts{{"app.exe (100);0x10", 1}, {"app.exe (100);0x20", 1}, {"b.exe (200);0x30", 1}}));
}

TEST(Processes, PidReusedByTheSameProgramIsAnotherProcess) {
  const Scenario trace(WithApp(R"(
    1ms sample tid=1 stack=0x400010
    2ms process.end pid=100 name=app.exe
    3ms process.start pid=100 name=app.exe
    4ms sample tid=1 stack=0x400010
    5ms sample tid=1 stack=0x400010
  )"));
  EXPECT_EQ(trace.Folded(),
            (Counts{{"app.exe (100);app.exe!0x10", 1}, {"app.exe (100);0x400010", 2}}));
  EXPECT_EQ(trace.Info({"--process", "100"})["processes"].size(), 2U);
}

TEST(Processes, PidReuseIsSeenEvenIfTheStartWasLost) {
  const Scenario named_by_rundown(WithApp(R"(
    2ms process.end pid=100 name=app.exe
    4ms sample tid=9 pid=100 stack=0x400010
    9ms process.rundown pid=100 name=app.exe key=0x9000
  )"));
  EXPECT_EQ(named_by_rundown.Folded(), (Counts{{"app.exe (100);0x400010", 1}}));

  const Scenario never_named(WithApp(R"(
    2ms process.end pid=100 name=app.exe
    3ms thread.start pid=100 tid=9
    4ms sample tid=9 stack=0x400010
  )"));
  EXPECT_EQ(never_named.Folded(), (Counts{{"unknown (100);0x400010", 1}}));
}

TEST(Processes, StackTellsOfReuseThatNoEventDid) {
  const Scenario trace(WithApp(R"(
    1ms sample tid=1 stack=0x400010
    2ms sample tid=1 pid=200 stack=0x400020
    3ms process.end pid=100 name=app.exe
    5s sample tid=9 pid=100 stack=0x400030
  )"));
  EXPECT_EQ(trace.Folded(), (Counts{{"app.exe (100);app.exe!0x10", 1},
                                    {"unknown (200);0x400020", 1},
                                    {"unknown (100);0x400030", 1}}));
}

TEST(Processes, WithoutThreadEventsAStackStillTellsTheProcess) {
  const Scenario trace(R"(
    0s image.present pid=100 base=0x400000 path=C:\only-image.exe
    1ms sample tid=1 pid=100 stack=0x400010
    2ms sample tid=2 ip=0x400010
  )");
  EXPECT_EQ(trace.Folded(), (Counts{{"only-image.exe (100);only-image.exe!0x10", 1},
                                    {"unknown (-1);0x400010", 1}}));
}

TEST(Processes, ThreadKeepsItsLastName) {
  const Scenario trace(WithApp(R"(
    1ms thread.name pid=100 tid=2 name=Renderer
    2ms thread.end pid=100 tid=2
  )"));
  const Json threads = trace.Info()["processes"][0]["threads"];
  EXPECT_EQ(FindBy(threads, "tid", 1)["name"], "main");
  EXPECT_EQ(FindBy(threads, "tid", 2)["name"], "Renderer");
  EXPECT_EQ(FindBy(threads, "tid", 2)["end_ns"], 2'000'000);
}

TEST(Images, AddressIsResolvedInTheModuleOfItsTime) {
  const Scenario trace(WithApp(R"(
    1ms image.load pid=100 base=0x500000 path=first.dll
    2ms sample tid=1 stack=0x500010
    3ms image.unload pid=100 base=0x500000 path=first.dll
    4ms sample tid=1 stack=0x500010
    5ms image.load pid=100 base=0x500000 path=second.dll
    5ms image.load pid=4 base=0xfffff88000000000 path=driver.sys
    6ms sample tid=1 stack=0x500010 kernel=0xfffff88000000020
  )"));
  EXPECT_EQ(trace.Folded(), (Counts{{"app.exe (100);first.dll!0x10", 1},
                                    {"app.exe (100);0x500010", 1},
                                    {"app.exe (100);second.dll!0x10;driver.sys!0x20", 1}}));
}

TEST(Images, IdentityAndDriveComeFromMergeEvents) {
  const Scenario trace(R"(
    0s volume device=\Device\HarddiskVolume1\ drive=D:\
    0s volume device=\Device\HarddiskVolume12\ drive=C:\
    1ms image.present pid=100 base=0x500000 path=\Device\HarddiskVolume12\x.dll merged=no
    9ms image.rundown pid=100 base=0x500000 path=\Device\HarddiskVolume12\x.dll link_time=77 pdb=x.pdb age=26 guid=0a1b2c3d-0e5f-0a7b-0c9d-0e1f2a3b4c5d
  )");
  EXPECT_EQ(trace.Info()["modules"], Json::parse(R"([{
    "name": "x.dll", "path": "C:\\x.dll", "size": 4096, "link_time": 77, "kernel": false,
    "debug_file": "x.pdb", "debug_id": "0A1B2C3D0E5F0A7B0C9D0E1F2A3B4C5D1A",
    "build_id": null, "symbols": "none", "symbols_from": null}])"));
}

}  // namespace
}  // namespace tracelode::test
