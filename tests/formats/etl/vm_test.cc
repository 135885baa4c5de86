#include <fmt/core.h>

#include "support/harness.h"
#include "support/memory_reports.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

// A 32-bit process fills its space with buffers, and keeps a page from 0x400111 between each two.
// When the buffers have gone, no hole has 64 MiB. Two decoys split the space too: many more
// pages from 0x400222 for a moment, and a few large regions from 0x400333 for good.
std::string FragmentingProcess(const std::string& image_path) {
  std::string text = fmt::format(R"(
    0s process.start pid=100 name=app.exe
    0s thread.start pid=100 tid=1
    0s image.load pid=100 base=0x400000 size=0x100000 path=C:\app.exe
    0s image.load pid=100 base=0x7FF00000 size=0xF0000 path={}
    10s sample tid=1 stack=0x400010
  )",
                                 image_path);
  const auto add = [&](const char* time, const char* verb, uint64_t address, uint64_t size,
                       int flags, int caller) {
    text += fmt::format("{} vm.{} tid=1 address={} size={} flags={} stack={}\n", time, verb,
                        address, size, flags, caller);
  };
  for (uint64_t slot = 1; slot < 64; ++slot) {
    const uint64_t base = slot * 32 * kMiB;
    add("1s", "alloc", base, slot % 16 == 0 ? 8 * kMiB : 4096, 0x3000,
        slot % 16 == 0 ? 0x400333 : 0x400111);
    add("2s", "alloc", base + 8 * kMiB, 20 * kMiB, 0x3000, 0x400555);
    add("3s", "free", base + 8 * kMiB, 20 * kMiB, 0x8000, 0x400555);
    for (const uint64_t offset : {12 * kMiB, 22 * kMiB}) {
      add("8990ms", "alloc", base + offset, 4096, 0x3000, 0x400222);
      add("9010ms", "free", base + offset, 4096, 0x8000, 0x400222);
    }
  }
  return text;
}

TEST(EtlVm, A32BitProcessThatRunsOutOfSpaceBlamesItsCulprit) {
  for (const std::string& text : {"session bits=32\n" + FragmentingProcess("C:\\ntdll.dll"),
                                  FragmentingProcess("C:\\Windows\\SysWOW64\\ntdll.dll")}) {
    const Scenario trace(text);
    const Json space = SpaceOf(trace);
    EXPECT_EQ(space["address_limit"], 0x7FFF0000);
    EXPECT_EQ(space["reserved"], 60 * 4096 + 3 * 8 * kMiB);
    EXPECT_EQ(space["images"], 0x1F0000);
    EXPECT_EQ(space["unusable"], 60 * (0x10000 - 4096));
    EXPECT_EQ(space["largest_free"], 32 * kMiB - 0x10000);
    EXPECT_EQ(space["free"].get<uint64_t>() + space["reserved"].get<uint64_t>() + 0x1F0000,
              0x7FFF0000 - 0x10000);
    EXPECT_EQ(space["blame"][0]["stack"], Json({"app.exe!0x111"}));
    EXPECT_EQ(space["blame"][0]["regions"], 60);

    const Json with_decoys = SpaceOf(trace, {"--to", "9001ms"});
    EXPECT_EQ(with_decoys["blame"][0]["stack"], Json({"app.exe!0x111"}));
    EXPECT_EQ(with_decoys["largest_free"], 27 * kMiB);  // Between the program and the first page.
    EXPECT_EQ(with_decoys["failed_calls_known"], false);

    EXPECT_EQ(SpaceOf(trace, {"--space", "4G"})["largest_free"], 2048 * kMiB + 0x10000);
    EXPECT_THAT(trace.Text("address-space", {"--no-symbols"}),
                testing::AllOf(HasSubstr("lost to the granularity of 64.0 KiB"),
                               HasSubstr("▁·······▁"), HasSubstr("Windows logs no failed calls")));
  }
}

TEST(EtlVm, RundownsSayWhatWasThereBefore) {
  const Scenario trace(R"(
    0s process.present pid=100 name=app.exe
    0s thread.present pid=100 tid=1
    0s process.present pid=200 name=other.exe
    0s thread.present pid=200 tid=2
    0s vm.present pid=100 address=0x100000 size=0x10000 flags=0x2000
    0s vm.present pid=100 address=0x100000 size=0x4000 flags=0x1000
    1s vm.alloc tid=1 address=0x104000 size=0x1000 flags=0x1000 stack=0x11 header=perfinfo
    2s vm.alloc tid=2 pid=100 address=0x300000 size=0x20000 flags=0x2000
    2s vm.alloc tid=2 address=0x503000 size=0x2000 flags=0x1000 stack=0x22
    2500ms vm.free tid=1 address=0x600000 size=0x40000 flags=0x8000
    3s vm.rundown pid=100 address=0x200000 size=0x8000 flags=0x3000
    3s vm.rundown pid=100 address=0x300000 size=0x20000 flags=0x2000
  )");
  const std::string unseen = "app.exe (100);[not seen being made]";
  const auto weights = [&](const char* metric, const char* end) {
    return trace.Folded({"--metric", metric, "--process", "app", "--to", end});
  };
  EXPECT_EQ(weights("vm-reserved", "500ms"), (Counts{{unseen, 0x58000}}));
  EXPECT_EQ(weights("vm-reserved", "9s"),
            (Counts{{unseen, 0x18000}, {"app.exe (100);[no stack]", 0x20000}}));
  EXPECT_EQ(weights("vm-committed", "9s"),
            (Counts{{unseen, 0xC000}, {"app.exe (100);0x11", 0x1000}}));
  // A commit shows that its pages had been reserved.
  EXPECT_EQ(trace.Folded({"--metric", "vm-reserved", "--process", "other"}),
            (Counts{{"other.exe (200);[not seen being made]", 0x2000}}));
  EXPECT_EQ(trace.Problems()["vm_rundown_missing"], 1);
  EXPECT_EQ(trace.Problems()["vm_calls_without_stack"], 1);
}

TEST(EtlVm, RundownsCountCommittedBytesWithoutSayingWhere) {
  // The first region has 8 pages committed, of which the program gives back the last 2 of its 16.
  // The second is only in the closing rundown, with 5 pages, of which a call has made 1.
  const std::string events = R"(
    0s process.present pid=100 name=app.exe
    0s thread.present pid=100 tid=1
    0s vm.present pid=100 address=0x100000 size=0x10000 flags=0x2000 committed=0x8000
    1s vm.alloc tid=1 address=0x100000 size=0x1000 flags=0x1000 stack=0x11
    1s vm.alloc tid=1 address=0x200000 size=0x1000 flags=0x1000 stack=0x22
    2s vm.free tid=1 address=0x10E000 size=0x2000 flags=0x4000
    3s vm.rundown pid=100 address=0x100000 size=0x10000 flags=0x2000 committed=0x7000
    3s vm.rundown pid=100 address=0x200000 size=0x20000 flags=0x2000 committed=0x5000
  )";
  const std::string unseen = "app.exe (100);[not seen being made]";
  for (const Scenario& trace : {Scenario(events), Scenario("session bits=32\n" + events)}) {
    EXPECT_EQ(trace.Folded({"--metric", "vm-committed", "--to", "500ms"}),
              (Counts{{unseen, 0x8000 + 0x4000}}));
    EXPECT_EQ(trace.Folded({"--metric", "vm-committed"}), (Counts{{unseen, 0x6000 + 0x4000},
                                                                  {"app.exe (100);0x11", 0x1000},
                                                                  {"app.exe (100);0x22", 0x1000}}));
    EXPECT_EQ(SpaceOf(trace)["reserved"], 0x30000);
  }
}

TEST(EtlVm, WhatTheKernelReleasesAtAnExitWasStillHeld) {
  for (const char* stack : {"", "kernel=0xfffff80000000030", "stack=0x400099"}) {
    const Scenario trace(WithApp(fmt::format(R"(
      1ms vm.alloc tid=1 address=0x100000 size=0x10000 flags=0x3000 stack=0x400010
      1ms vm.alloc tid=1 address=0x200000 size=0x20000 flags=0x3000 stack=0x400020
      1ms vm.alloc tid=1 address=0x600000 size=0x40000 flags=0x3000 stack=0x400030
      8ms vm.free tid=1 address=0x200000 size=0x20000 flags=0x8000  # The program's own.
      9.1ms vm.free tid=1 address=0x100000 size=0x10000 flags=0x8000 {0}
      9.2ms image.unload pid=100 base=0x400000 size=0x10000 path=C:\app.exe
      9.3ms vm.free tid=1 address=0x600000 size=0x40000 flags=0x8000 {0}
      9.4ms process.end pid=100 name=app.exe
    )",
                                             stack)));
    EXPECT_EQ(
        trace.Folded({"--metric", "vm-committed"}),
        (Counts{{"app.exe (100);app.exe!0x10", 0x10000}, {"app.exe (100);app.exe!0x30", 0x40000}}))
        << stack;
    EXPECT_EQ(SpaceOf(trace)["images"], 0x10000);
  }
}

TEST(EtlVm, AProgramsOwnLastReleasesCount) {
  const Scenario trace(WithApp(R"(
    1ms vm.alloc tid=1 address=0x100000 size=0x10000 flags=0x3000 stack=0x400010
    1ms vm.alloc tid=1 address=0x200000 size=0x20000 flags=0x3000 stack=0x400010
    8ms vm.free tid=1 address=0x100000 size=0x10000 flags=0x8000 stack=0x400020
    8.1ms vm.free tid=1 address=0x200000 size=0x20000 flags=0x8000 stack=0x400020
    9ms image.unload pid=100 base=0x400000 size=0x10000 path=C:\app.exe
    9ms process.end pid=100 name=app.exe
  )"));
  EXPECT_EQ(SpaceOf(trace)["reserved"], 0);
}

TEST(EtlVm, ResetsDiscardAndMappedViewsTakeSpace) {
  const Scenario trace(WithApp(R"(
    0s view.present pid=100 address=0x400000 size=0x10000  # The image again.
    1ms vm.alloc tid=1 address=0x100000 size=0x10000 flags=0x3000 stack=0x400010
    2ms vm.reset tid=1 address=0x100000 size=0x2000 kind=0
    2ms vm.reset tid=1 address=0x108000 size=0x1000 kind=2
    3ms view.map pid=100 address=0x800000 size=0x100000
    3ms view.map pid=100 address=0xA00000 size=0x200000 version=2
    5ms view.unmap pid=100 address=0x800000 size=0x100000
    9ms view.rundown pid=100 address=0xA00000 size=0x200000
    9ms view.rundown pid=100 address=0xF00000 size=0x40000
  )"));
  const Json space = SpaceOf(trace);
  EXPECT_EQ(space["discarded"], 0x2000);
  EXPECT_EQ(space["reserved"], 0x10000);
  EXPECT_EQ(space["images"], 0x10000 + 0x200000 + 0x40000);
  EXPECT_EQ(SpaceOf(trace, {"--to", "2.5ms"})["images"], 0x10000 + 0x40000);
  EXPECT_EQ(SpaceOf(trace, {"--to", "4ms"})["images"], 0x10000 + 0x300000 + 0x40000);
}

TEST(EtlVm, ExportsKeepTheAddressSpace) {
  const Scenario trace("session bits=32\n" + FragmentingProcess("C:\\ntdll.dll"));
  const FileOf whole(trace.Saved());
  EXPECT_EQ(SpaceOf(whole), SpaceOf(trace));
  const FileOf part(trace.Saved({"--scrub", "--from", "2.2s", "--to", "2.5s"}));
  EXPECT_EQ(SpaceOf(part)["regions"], SpaceOf(trace, {"--to", "2.5s"})["regions"]);
  EXPECT_THAT(Scenario(WithApp("")).Text("address-space"), HasSubstr("no virtual-memory calls"));
  EXPECT_TRUE(IsRefused(trace.Try("address-space", {"--space", "big"}), 2, "--space needs"));
}

TEST(EtlVm, FileWithVirtualMemoryOpensWhole) {
  const Files trace({TRACELODE_SOURCE_DIR "/tests/data/version1-vm.tlode"});
  const Json space = SpaceOf(trace);
  EXPECT_EQ(space["address_limit"], 0x7FFF0000);
  EXPECT_EQ(space["images"], 0x1000);
  EXPECT_EQ(space["discarded"], 0x1000);
  EXPECT_EQ(space["failed_calls"].at(0)["size"], 0x70000000);
  EXPECT_EQ(trace.Folded({"--metric", "vm-reserved", "--no-symbols"}),
            (Counts{{"app.exe (100);app.exe!0x10", 0x20000}}));
  EXPECT_EQ(trace.Folded({"--metric", "vm-committed", "--no-symbols"}),
            (Counts{{"app.exe (100);app.exe!0x20", 0x3000}}));
  EXPECT_EQ(trace.Problems(), Counts());
}

}  // namespace
}  // namespace tracelode::test
