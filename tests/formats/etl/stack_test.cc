#include <fmt/core.h>

#include "support/harness.h"

namespace tracelode::test {
namespace {

using testing::IsEmpty;
using testing::StartsWith;

TEST(Stacks, KernelPartLiesInsideUserPart) {
  const Scenario trace(WithApp(
      "1ms sample tid=1 stack=0x400010,0x400020 kernel=0xfffff80000000030,0xfffff80000000040"));
  EXPECT_EQ(
      trace.Folded(),
      (Counts{{"app.exe (100);app.exe!0x10;app.exe!0x20;ntoskrnl.exe!0x30;ntoskrnl.exe!0x40", 1}}));
  EXPECT_THAT(trace.Problems(), IsEmpty());
}

TEST(Stacks, LateUserPartAlsoServesItsThreadsEventsInBetween) {
  const Scenario trace(WithApp(R"(
    1ms sample cpu=1 tid=1 kernel=0xfffff80000000030
    1ms sample cpu=0 tid=2 kernel_key=0x99 ip=0xfffff80000000040
    2ms sample cpu=1 tid=1 kernel=0xfffff80000000050
    3ms switch cpu=1 old=1 new=0
    8ms switch cpu=0 old=0 new=1 kernel=0xfffff80000000060
    290ms stack cpu=0 owner=1ms tid=1 stack=0x400010
    291ms stack cpu=1 owner=1ms tid=2 stack=0x400020
    292ms sample cpu=1 tid=1 kernel=0xfffff80000000070  # It has been in user code since.
    300ms key.rundown key=0x99 stack=0xfffff80000000040
  )"));
  EXPECT_EQ(trace.Folded(), (Counts{{"app.exe (100);app.exe!0x10;ntoskrnl.exe!0x30", 1},
                                    {"app.exe (100);app.exe!0x20;ntoskrnl.exe!0x40", 1},
                                    {"app.exe (100);app.exe!0x10;ntoskrnl.exe!0x50", 1},
                                    {"app.exe (100);ntoskrnl.exe!0x70", 1}}));
  EXPECT_EQ(
      trace.Folded({"--metric", "wait"}).count("app.exe (100);app.exe!0x10;ntoskrnl.exe!0x60"), 1U);
  EXPECT_EQ(trace.Problems()["kernel_only_stacks"], 1);
}

TEST(Stacks, LateUserPartRightAfterItsEventStillServesAnotherCpu) {
  const Scenario trace(WithApp(R"(
    1ms sample cpu=0 tid=1 kernel=0xfffff80000000030
    2ms sample cpu=1 tid=1 kernel=0xfffff80000000030
    3ms stack cpu=0 owner=1ms tid=1 stack=0x400010
  )"));
  EXPECT_EQ(trace.Folded(), (Counts{{"app.exe (100);app.exe!0x10;ntoskrnl.exe!0x30", 2}}));
}

TEST(Stacks, OneRecordCanHoldBothModesAndMemoryCallsEndInTheirCaller) {
  const std::string stack = "stack=0x700001,0x400010,0x900010,0x800010,0x700010,0xfffff80000000030";
  const Scenario trace(WithApp(fmt::format(R"(
    0s image.load pid=100 base=0x700000 path=C:\Windows\System32\ntdll.dll
    0s image.load pid=100 base=0x800000 path=C:\Windows\System32\KernelBase.dll
    0s image.load pid=100 base=0x900000 path=C:\Windows\System32\ucrtbase.dll
    1ms sample tid=1 {0}
    2ms vm.alloc tid=1 address=0x100000 size=0x1000 flags=0x3000 {0}
    3ms heap.alloc tid=1 address=0x10 size=100 {0}
    4ms heap.alloc tid=1 address=0x20 size=7 stack=0x700001,0x700020,0xfffff80000000030
  )",
                                           stack)));
  const std::string caller = "app.exe (100);ntdll.dll!0x1;app.exe!0x10";
  EXPECT_EQ(
      trace.Folded(),
      (Counts{{caller + ";ucrtbase.dll!0x10;KernelBase.dll!0x10;ntdll.dll!0x10;ntoskrnl.exe!0x30",
               1}}));
  EXPECT_EQ(trace.Folded({"--metric", "vm-committed"}), (Counts{{caller, 0x1000}}));
  EXPECT_EQ(trace.Folded({"--metric", "heap-total"}),
            (Counts{{caller, 100}, {"app.exe (100);ntdll.dll!0x1;ntdll.dll!0x20", 7}}));
  EXPECT_THAT(trace.Problems(), IsEmpty());
}

TEST(Stacks, IdleThreadsAreToldApartByCpu) {
  const Scenario trace(WithApp(R"(
    1ms sample cpu=0 tid=0 dpc=1 ip=0xfffff80000000010 kernel_key=1
    1ms sample cpu=1 tid=0 ip=0xfffff80000000020 kernel_key=2
    2ms key.rundown key=1 stack=0xfffff80000000100,0xfffff80000000010
    2ms key.rundown key=2 stack=0xfffff80000000200,0xfffff80000000020
  )"));
  EXPECT_EQ(trace.Folded(), (Counts{{"Idle (0);ntoskrnl.exe!0x100;ntoskrnl.exe!0x10", 1}}));
  EXPECT_EQ(trace.Folded({"--idle"}),
            (Counts{{"Idle (0);ntoskrnl.exe!0x100;ntoskrnl.exe!0x10", 1},
                    {"Idle (0);ntoskrnl.exe!0x200;ntoskrnl.exe!0x20", 1}}));
}

TEST(Stacks, ReusedKeyMeansItsNextDefinition) {
  const Scenario trace(WithApp(R"(
    1ms sample tid=1 ip=0x400010 key=5
    2ms sample tid=1 ip=0x400010 key=5
    2ms key.deleted key=5 stack=0x400001,0x400010
    3ms key.deleted key=5 stack=0x400002,0x400020 cpu=1
    4ms key.deleted key=5 stack=0x400009,0x400090
    4ms sample tid=1 ip=0x400030 key=5
    9ms key.rundown key=5 stack=0x400003,0x400030
  )"));
  EXPECT_EQ(trace.Folded(), (Counts{{"app.exe (100);app.exe!0x1;app.exe!0x10", 2},
                                    {"app.exe (100);app.exe!0x3;app.exe!0x30", 1}}));
}

TEST(Stacks, OneKeyInTwoProcessesIsResolvedInEach) {
  const Scenario trace(WithApp(R"(
    0s process.start pid=200 name=b.exe
    0s thread.start pid=200 tid=3
    0s image.load pid=200 base=0x400000 path=b.exe
    1ms sample tid=1 ip=0x400010 key=5
    2ms sample tid=3 ip=0x400010 key=5
    3ms sample tid=1 ip=0x400010 key=5
    9ms key.rundown key=5 stack=0x400010
  )"));
  EXPECT_EQ(trace.Folded(),
            (Counts{{"app.exe (100);app.exe!0x10", 2}, {"b.exe (200);b.exe!0x10", 1}}));
}

TEST(Stacks, UndefinedKeyIsAProblemNotAGuess) {
  const Scenario trace(WithApp(R"(
    0.5ms key.deleted key=5 stack=0x400099
    1ms sample tid=1 ip=0x400010 key=5
    2ms sample tid=1 kernel=0xfffff80000000030 key=6
  )"));
  EXPECT_EQ(trace.Folded(), (Counts{{"app.exe (100);app.exe!0x10", 1},
                                    {"app.exe (100);[truncated];ntoskrnl.exe!0x30", 1}}));
  EXPECT_EQ(trace.Problems(), (Counts{{"undefined_stack_keys", 2}, {"samples_without_stack", 1}}));
}

TEST(Stacks, AfterLostEventsAKeyMustFitItsSample) {
  const Scenario trace(WithApp(R"(
    session events_lost=1
    1ms sample tid=1 ip=0x400010 key=5  # Its own definition was the lost event.
    3ms sample tid=1 ip=0x400020 key=5
    9ms key.rundown key=5 stack=0x400002,0x400020
  )"));
  EXPECT_EQ(trace.Folded(), (Counts{{"app.exe (100);app.exe!0x10", 1},
                                    {"app.exe (100);app.exe!0x2;app.exe!0x20", 1}}));
}

TEST(Stacks, SampleWithoutItsOwnStackIsItsAddress) {
  const Scenario trace(WithApp(R"(
    1ms sample tid=1 ip=0x400010
    1ms stack owner=1ms tid=2 stack=0x400077      # Another thread's.
    1.1ms stack owner=1.1ms tid=1 stack=0x400088  # Another event's.
  )"));
  EXPECT_EQ(trace.Folded(), (Counts{{"app.exe (100);app.exe!0x10", 1}}));
  EXPECT_EQ(trace.Info()["samples_with_stack"], 0);
}

TEST(Stacks, KernelTimeIsNotChargedToItsUserCaller) {
  const Scenario trace(WithApp("1ms sample tid=1 ip=0xfffff80000000030 stack=0x400010"));
  EXPECT_EQ(trace.Folded(), (Counts{{"app.exe (100);app.exe!0x10;ntoskrnl.exe!0x30", 1}}));
}

TEST(Stacks, StackAtTheDepthLimitIsMarked) {
  const Scenario trace(WithApp(R"(
    1ms sample tid=1 stack=0x400010*192
    2ms sample tid=1 stack=0x400010*191
  )"));
  EXPECT_THAT(trace.Folded({"--to", "1.5ms"}).begin()->first,
              StartsWith("app.exe (100);[truncated];app.exe!0x10;"));
  EXPECT_THAT(trace.Folded({"--from", "1.5ms"}).begin()->first,
              StartsWith("app.exe (100);app.exe!0x10;"));
  EXPECT_EQ(trace.Problems(), (Counts{{"truncated_stacks", 1}}));
}

TEST(Stacks, LimitIs256WhereAStackPassesTheOlderOne) {
  const auto cut_stacks = [](const char* session, int other_depth) {
    return Scenario(WithApp(fmt::format("{}\n1ms sample tid=1 stack=0x400010*192\n"
                                        "2ms sample tid=1 stack=0x400020*{}",
                                        session, other_depth)))
        .Problems()["truncated_stacks"];
  };
  EXPECT_EQ(cut_stacks("", 255), 0);
  EXPECT_EQ(cut_stacks("", 256), 1);
  EXPECT_EQ(cut_stacks("session build=7601", 255), 1);
}

TEST(Stacks, ThirtyTwoBitKernel) {
  const Scenario trace(R"(
    session bits=32
    0s process.start pid=100 name=app.exe
    0s thread.start pid=100 tid=1
    0s image.load pid=100 base=0x400000 path=app.exe
    0s image.present pid=0 base=0x82000000 path=ntkrnlpa.exe
    1ms sample tid=1 stack=0x400010,0x400020 kernel=0x82000030
    2ms sample tid=1 ip=0x82000040 key=7
    3ms key.rundown key=7 stack=0x400050
  )");
  EXPECT_EQ(trace.Folded(),
            (Counts{{"app.exe (100);app.exe!0x10;app.exe!0x20;ntkrnlpa.exe!0x30", 1},
                    {"app.exe (100);app.exe!0x50;ntkrnlpa.exe!0x40", 1}}));
}

TEST(Stacks, EachSampleCarriesItsPeriod) {
  const Scenario trace(WithApp(R"(
    1ms sample tid=1 stack=0x400010
    2ms interval period=1ms
    3ms interval source=19 period=6.5536ms  # A hardware counter's.
    4ms sample tid=1 stack=0x400010
    5ms interval period=122.1us
    6ms sample tid=1 stack=0x400010
  )"));
  EXPECT_EQ(trace.Report()["total_time_ns"], 2'122'100);
}

TEST(Stacks, ThatShareOuterFramesKeepTheirOwn) {
  // Each is the first one up to some depth, and then has 0, 1 or 30 frames of its own.
  std::string scenario;
  Counts expected;
  int time = 0;
  for (int shared = 40; shared > 0; --shared) {
    for (const int own : {0, 1, 30}) {
      std::string addresses;
      std::string folded = "app.exe (100)";
      for (int depth = 0; depth < shared + own; ++depth) {
        const int offset = depth < shared ? 0x10 + depth : 0x100 * shared + depth;
        addresses += fmt::format("{}{:#x}", depth > 0 ? "," : "", 0x400000 + offset);
        folded += fmt::format(";app.exe!{:#x}", offset);
      }
      scenario += fmt::format("{}ms sample tid=1 stack={}\n", ++time, addresses);
      ++expected[folded];
    }
  }
  EXPECT_EQ(Scenario(WithApp(scenario)).Folded({"--no-symbols"}), expected);
}

}  // namespace
}  // namespace tracelode::test
