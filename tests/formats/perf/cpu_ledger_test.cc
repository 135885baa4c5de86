#include "formats/perf/cpu_ledger.h"
#include "support/harness.h"

namespace tracelode::test {
namespace {

// One thread of an ordinary user, sampled each millisecond. Times are in microseconds.
class Ledger : public testing::Test {
 protected:
  static constexpr OsId kPid = 7;
  static constexpr TimeNs kUs = 1000;

  Ledger() {
    trace_.recording.cpu_count = 1;
    ledger.StartProcess(kPid);
  }

  perf::ThreadState& Thread(OsId tid = kPid) { return tasks_.Thread(kPid, tid); }

  void Run(TimeNs begin, TimeNs end, const std::vector<TimeNs>& samples = {}, OsId tid = kPid) {
    ledger.SwitchIn(begin * kUs, Thread(tid), 0);
    for (const TimeNs time : samples) ledger.AddSample(time * kUs, Thread(tid), 0);
    ledger.SwitchOut(end * kUs, Thread(tid));
  }

  void Call(TimeNs begin, TimeNs end) {
    ledger.AddCall({begin * kUs, end * kUs}, (end - begin) * kUs, Thread(),
                   [&] { return ledger.samples().InKernelUnder({}, "read"); });
  }

  void ReadClock(TimeNs now, TimeNs cpu_time) {
    ledger.CheckClocks(now * kUs, [&](OsId) {
      return perf::CpuLedger::ClockValue{cpu_time * kUs, now * kUs};
    });
  }

  // By their innermost frames.
  Counts AddedSamples() {
    ledger.Stop(kSecond);
    events_.Finish();
    Counts counts;
    for (const StackIndex stack : trace_.samples.stack) {
      const Frame& frame = trace_.frames[trace_.stacks.last(stack)];
      ++counts[std::string(trace_.strings[trace_.jit_functions[frame.jit_function()].name])];
    }
    return counts;
  }

 private:
  Trace trace_;
  perf::Tasks tasks_{trace_, [](TimeNs, perf::ThreadState&) {}};
  perf::EventQueue events_{trace_, 0};

 protected:
  perf::CpuLedger ledger{trace_, tasks_, events_, {.period = kMillisecond}};
};

TEST_F(Ledger, TicksWithoutASampleWereInTheKernel) {
  Run(0, 2500, {1000});
  Run(9000, 12'500, {10'500, 12'499});
  EXPECT_EQ(AddedSamples(), (Counts{{"[kernel]", 3}}));
}

TEST_F(Ledger, ALateSampleIsNoMissedTick) {
  Run(0, 1020);
  Run(5000, 5100, {5010});
  EXPECT_EQ(AddedSamples(), Counts{});
}

TEST_F(Ledger, ACallNamesNoMoreTicksThanItsOwnTime) {
  ledger.SwitchIn(0, Thread(), 0);
  Call(6000, 10'000);
  ledger.SwitchOut(10 * kMillisecond, Thread());
  EXPECT_EQ(AddedSamples(), (Counts{{"[kernel]", 6}, {"[kernel: read]", 4}}));
}

TEST_F(Ledger, ACallThatWasSampledAddsNothing) {
  ledger.SwitchIn(0, Thread(), 0);
  for (const TimeNs time : {1, 2, 3}) ledger.AddSample(time * kMillisecond, Thread(), 0);
  Call(100, 3100);
  ledger.SwitchOut(3100 * kUs, Thread());
  EXPECT_EQ(AddedSamples(), Counts{});
}

TEST_F(Ledger, LostSamplesAreNotTheKernelsTime) {
  ledger.NoteSampleLoss(0, {2500 * kUs, kSecond});
  Run(0, 5200, {1000});
  EXPECT_EQ(AddedSamples(), (Counts{{"[kernel]", 1}, {"[not sampled]", 3}}));
}

TEST_F(Ledger, RemaindersOfShortThreadsAddUp) {
  for (OsId tid = 100; tid < 200; ++tid) Run(tid * 1000, tid * 1000 + 300, {}, tid);
  EXPECT_EQ(AddedSamples(), (Counts{{"[not sampled]", 30}}));
}

TEST_F(Ledger, TheClockAddsTheSwitchesThemselves) {
  for (TimeNs turn = 0; turn < 1000; ++turn) Run(turn * 100, turn * 100 + 10);
  ReadClock(100'000, 15'000);
  EXPECT_EQ(AddedSamples(), (Counts{{"[kernel]", 15}}));
}

TEST_F(Ledger, TimeThatAHypervisorTookIsNobodys) {
  Run(0, 20'000, {1000});
  ReadClock(30'000, 5000);
  EXPECT_EQ(AddedSamples(), (Counts{{"[kernel]", 4}}));
}

}  // namespace
}  // namespace tracelode::test
