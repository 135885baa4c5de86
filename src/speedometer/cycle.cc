#include "speedometer/cycle.h"

#include <fmt/core.h>

#include <future>

#include "base/io/folders.h"
#include "base/os/interruption.h"
#include "base/text/units.h"
#include "compare/statistics.h"
#include "formats/load_trace.h"
#include "record/recorder.h"
#include "speedometer/browser.h"
#include "speedometer/scored_intervals.h"

namespace tracelode::speedometer {
namespace {

using Clock = std::chrono::steady_clock;

// Decides when the browser is to be ended.
class PageWatch {
 public:
  PageWatch(const CycleRequest& cycle, const BenchmarkServer& server)
      : cycle_(cycle), server_(server) {}

  bool IsOver() {
    // Chromium hands over its last markers a moment after the page has made them.
    constexpr std::chrono::milliseconds kLinger(300);
    const PageState state = server_.state();
    if (std::exchange(iterations_, state.iterations) != state.iterations) {
      cycle_.on_progress(iterations_);
    }
    const Clock::duration silence = Clock::now() - state.last_heard;
    if (state.has_results) return silence > kLinger;
    const bool is_settling = state.is_loaded && state.iterations == 0;
    const std::chrono::nanoseconds patience(cycle_.plan.timeout +
                                            (is_settling ? cycle_.plan.settling : 0));
    has_timed_out_ |= silence > patience;
    return has_timed_out_ || !state.failure.empty() || Interruption::HasCome();
  }

  std::string Failure(const record::RecordResult& recorded) const {
    const PageState state = server_.state();
    if (!state.failure.empty()) return state.failure;
    const std::string when = state.is_loaded ? fmt::format("in iteration {}", state.iterations + 1)
                                             : "before the page loaded";
    // The time may run out while a crashed browser's children are being ended.
    if (!has_timed_out_ || recorded.has_ended_itself)
      return fmt::format("the browser ended with status {} {}", recorded.status, when);
    return fmt::format("the browser hung or its tab crashed {}, and was ended after {}", when,
                       FormatDuration(cycle_.plan.timeout));
  }

 private:
  const CycleRequest& cycle_;
  const BenchmarkServer& server_;
  uint64_t iterations_ = 0;
  bool has_timed_out_ = false;
};

// The recorder raises its thread's priority, which the next browser must not inherit.
record::RecordResult RecordOnOwnThread(const record::RecordRequest& request) {
  const auto record = [&] {
    Progress unseen;
    return record::Record(
        request, [](std::string_view /*the trace has all that matters*/) {}, unseen);
  };
  return std::async(std::launch::async, record).get();
}

enum class Purpose { kScoreAlone, kTrace };

CycleOutcome StartOnce(const CycleRequest& cycle, Purpose purpose, BenchmarkServer& server) {
  const Settings& settings = cycle.archive.manifest().settings;
  record::RecordRequest request =
      RequestFor(cycle.browser, settings, cycle.plan, server.BeginCycle(settings));
  // It is still recorded from outside, which is also what ends the browser in good order.
  if (purpose == Purpose::kScoreAlone) {
    request.has_engine_events = request.runs_gecko_profiler = false;
    request.symbols.reset();
  }
  request.output = cycle.archive.UnfinishedPath(cycle.browser, cycle.number, ".tlode");
  request.command_log = cycle.archive.UnfinishedPath(cycle.browser, cycle.number, ".log");
  PageWatch watch(cycle, server);
  request.is_finished = [&] { return watch.IsOver(); };
  const record::RecordResult recorded = RecordOnOwnThread(request);

  const PageState state = server.state();
  CycleOutcome outcome = {.is_refused = state.is_refused,
                          .was_interrupted = recorded.was_interrupted || Interruption::HasCome()};
  auto [result, measures] = server.TakeResults();
  if (!state.has_results) {
    outcome.failure = watch.Failure(recorded);
    return outcome;
  }
  result.number = cycle.number;
  result.command = request.command;
  result.recorder_additions = recorded.additions;
  if (purpose == Purpose::kTrace) {
    Progress unseen;
    CheckScoredIntervals(LoadTrace({request.output}, unseen), measures, result);
  } else {
    RemoveTree(request.output);
  }
  outcome.result = std::move(result);
  return outcome;
}

}  // namespace

CycleOutcome RunCycle(const CycleRequest& cycle, BenchmarkServer& server) {
  if (!cycle.browser.is_scored_apart) return StartOnce(cycle, Purpose::kTrace, server);

  const uint64_t iterations = cycle.archive.manifest().settings.iterations;
  CycleRequest half = cycle;
  half.on_progress = [&](uint64_t done) { cycle.on_progress(done / 2); };
  CycleOutcome scored = StartOnce(half, Purpose::kScoreAlone, server);
  if (scored.was_interrupted) scored.result.reset();
  if (!scored.result) return scored;

  half.on_progress = [&](uint64_t done) { cycle.on_progress((iterations + done) / 2); };
  CycleOutcome traced = StartOnce(half, Purpose::kTrace, server);
  if (!traced.result) return traced;
  traced.result->profiled_score = Mean::Of(traced.result->Find(kScoreMetric)->values).value;
  traced.result->metrics = std::move(scored.result->metrics);
  traced.result->shown_score = std::move(scored.result->shown_score);
  return traced;
}

}  // namespace tracelode::speedometer
