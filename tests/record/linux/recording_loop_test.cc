#include <fmt/core.h>

#include "record/linux/loop/recording_loop.h"
#include "support/harness.h"

namespace tracelode::test {
namespace {

using testing::ElementsAre;

constexpr ProblemKind kTestProblem = {"test_problem", "Cause", "Remedy."};

// It jumps to each waking.
class JumpingClock : public record::LoopClock {
 public:
  TimeNs Now() const override { return now_; }
  void WaitUntil(TimeNs time, std::span<pollfd> entries) override {
    now_ = std::max(now_, time);
    for (pollfd& entry : entries) entry.revents = POLLIN;
  }

 private:
  TimeNs now_ = 0;
};

// Writes down the stages that it is called for.
struct LoggingSource : record::LeadingSource {
  LoggingSource(std::string own_name, Words& shared_log)
      : name(std::move(own_name)), log(shared_log) {}

  void Log(std::string_view stage) { log.push_back(fmt::format("{} {}", name, stage)); }

  void AddPollEntries(std::vector<pollfd>& entries) const override {
    for (const int descriptor : descriptors) entries.push_back({descriptor, POLLIN});
  }
  TimeNs TimeToNextVisit(TimeNs /*now*/) override { return time_to_visit; }
  void Serve(std::span<const pollfd> entries) override {
    served.clear();
    for (const pollfd& entry : entries) served.push_back(entry.fd);
  }
  void Drain(TimeNs until, const AdvanceOthers& advance_others) override {
    if (change_at && *change_at <= until) advance_others(*std::exchange(change_at, std::nullopt));
    Log("drain");
  }
  void Advance(TimeNs time) override { advances.push_back(time); }
  void Poll(TimeNs now, bool is_slow_poll) override {
    Log("poll");
    if (is_slow_poll) slow_polls.push_back(now / kMillisecond);
  }
  void Release(TimeNs named_until) override {
    Log("release");
    released_until = named_until;
  }
  bool IsFull() const override { return is_full; }
  void PrepareSave(TimeNs /*now*/, LateChanges& changes) override {
    is_full = false;
    changes.frees.push_back({});
  }
  void ReportProblems(ProblemList& problems) override { problems.Add(kTestProblem, 1); }
  const StackTree* PruneStacks() override { return std::exchange(new_stacks, nullptr); }
  void PrepareStop() override { Log("prepare stop"); }
  void StopSampling() override { Log("stop sampling"); }
  void Stop(TimeNs /*time*/) override { Log("stop"); }
  void Finish() override { Log("finish"); }

  std::string name;
  Words& log;
  std::vector<int> descriptors;
  std::vector<int> served;
  TimeNs time_to_visit = kSecond;
  std::optional<TimeNs> change_at;
  std::vector<TimeNs> advances;
  std::vector<TimeNs> slow_polls;
  TimeNs released_until = 0;
  bool is_full = false;
  const StackTree* new_stacks = nullptr;
};

struct CountingSink : record::Sink {
  explicit CountingSink(Trace& recorded) : trace(recorded) {}

  void BeginCpuStacks(const StackTree& tree) override { stacks = &tree; }
  void Take(const LateChanges& changes, bool /*has_stopped*/) override {
    durations.push_back(trace.recording.duration / kMillisecond);
    frees += changes.frees.size();
  }
  std::optional<std::string> CauseOfEnd() override { return cause; }
  Trace& Complete() override { return trace; }

  Trace& trace;
  const StackTree* stacks = nullptr;
  std::vector<TimeNs> durations;
  size_t frees = 0;
  std::optional<std::string> cause;
};

struct Loop : testing::Test {
  void RunFor(TimeNs time) {
    for (const TimeNs end = clock.Now() + time; clock.Now() < end;) loop.Step(end);
  }

  Words log;
  Words early_ends;
  Trace trace;
  JumpingClock clock;
  LoggingSource kernel{"kernel", log};
  LoggingSource names{"names", log};
  CountingSink sink{trace};
  record::RecordingLoop loop{
      trace,    clock, kernel,
      {&names}, sink,  [this](const std::string& cause) { early_ends.push_back(cause); }};
};

TEST_F(Loop, NamesArePolledBeforeAnyEventIsReleased) {
  loop.Step();
  EXPECT_THAT(log, ElementsAre("kernel drain", "kernel poll", "names poll", "kernel release",
                               "names release"));
}

TEST_F(Loop, SavesTwiceASecondWhatHasWaitedForItsNames) {
  RunFor(kSecond);
  EXPECT_THAT(sink.durations, ElementsAre(0, 250, 750));
  EXPECT_EQ(names.released_until, 750 * kMillisecond);
  EXPECT_THAT(names.slow_polls, ElementsAre(0, 100, 200, 300, 400, 500, 600, 700, 800, 900, 1000));
  EXPECT_EQ(sink.frees, 6U);
  // Each source reports all its problems each time.
  EXPECT_EQ(trace.problems.begin()->count, 2U);
}

TEST_F(Loop, WakesForTheMostUrgentSourceAndForTheDeadline) {
  loop.Step();
  names.time_to_visit = 3 * kMillisecond;
  loop.Step();
  EXPECT_EQ(clock.Now(), 3 * kMillisecond);
  loop.Step(4 * kMillisecond);
  EXPECT_EQ(clock.Now(), 4 * kMillisecond);
}

TEST_F(Loop, EachSourceIsServedItsOwnDescriptors) {
  kernel.descriptors = {3, 4};
  names.descriptors = {5};
  loop.Step();
  EXPECT_THAT(kernel.served, ElementsAre(3, 4));
  EXPECT_THAT(names.served, ElementsAre(5));
}

TEST_F(Loop, OtherSourcesCatchUpBeforeAProcessChanges) {
  kernel.change_at = 7 * kMillisecond;
  RunFor(25 * kMillisecond);
  EXPECT_THAT(names.advances, ElementsAre(0, 7 * kMillisecond, 25 * kMillisecond));
}

TEST_F(Loop, AFullSourceIsSavedAtOnceAndPrunedStacksReachTheSink) {
  const StackTree stacks;
  loop.Step();
  names.is_full = true;
  kernel.new_stacks = &stacks;
  loop.Step();
  EXPECT_EQ(sink.durations.size(), 2U);
  EXPECT_EQ(sink.stacks, &stacks);
}

TEST_F(Loop, FinishingDrainsFirstAndEndsTheKernelLast) {
  RunFor(100 * kMillisecond);
  log.clear();
  loop.Finish();
  EXPECT_THAT(log, ElementsAre("kernel prepare stop", "names prepare stop", "kernel stop sampling",
                               "kernel drain", "kernel stop", "names stop", "kernel drain",
                               "names finish", "kernel finish"));
  EXPECT_EQ(sink.durations.back(), 100);
}

TEST_F(Loop, AFullSinkStopsTheRecordingOnceAndTheLoopGoesOn) {
  RunFor(100 * kMillisecond);
  sink.cause = "full";
  RunFor(2 * kSecond);
  EXPECT_THAT(early_ends, ElementsAre("full"));
  EXPECT_EQ(loop.stopped_at(), 500 * kMillisecond);
  EXPECT_EQ(sink.durations.back(), 500);
  EXPECT_EQ(std::count(log.begin(), log.end(), "names stop"), 1);
}

}  // namespace
}  // namespace tracelode::test
