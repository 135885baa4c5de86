#include "record/runtimes/chromium/devtools_heaps.h"

#include <algorithm>

#include "relay/devtools_relay.h"

namespace tracelode::record {
namespace {

constexpr ProblemKind kLateHeapGraphs = {
    "heap_graph_late", "Heap snapshots that were taken some time after their mark",
    "'objects --since' misses what was created in between. The page or worker made the mark before "
    "the recorder had reached it; make the mark in a later task."};

}  // namespace

DevToolsHeaps::DevToolsHeaps(DevToolsPipe& pipe, const Context& context, uint64_t number)
    : pipe_(pipe),
      context_(context),
      stops_(context.marks == nullptr ? std::nullopt
                                      : std::make_optional<MarkStops>(pipe, context.marks->globs(),
                                                                      [this] { return Now(); })),
      js_heaps_(
          pipe, *this,
          {.interval = context.interval, .first_number = number << 32, .holds_new_targets = true}) {
  if (context.takes_snapshots)
    graphs_.emplace(pipe, fmt::format("{}/snapshot-{}-", context.folder, number),
                    context.recording.graphs());
  pipe.AddListener([this](const DevToolsPipe::Event& event) {
    if (event.name != kClosingEvent || is_visiting()) return;
    if (context_.recording.has_stopped()) return pipe_.Call("", kProceedMethod, {});
    BeginLastVisit(kDriversPatience);
  });
}

void DevToolsHeaps::Serve() {
  js_heaps_.ReleaseSilentTargets();
  if (stops_) stops_->ResumeIf([this](MarkStops::Stop& stop) { return TakeAtStop(stop); });
  if (!context_.recording.has_stopped() && !is_visiting()) {
    if (stops_ && stops_->empty() && context_.marks->has_passed_marks()) TakeAfterPassedMarks();
    js_heaps_.Advance();
  }
  if (is_visiting()) AdvanceLastVisit();
}

bool DevToolsHeaps::TakeAtStop(MarkStops::Stop& stop) {
  constexpr TimeNs kLongestSearch = 10 * kSecond;
  if (graphs_->IsTaking(stop.session)) return false;
  if (stop.has_snapshot_begun || context_.recording.has_stopped()) return true;
  const ThreadIndex thread = context_.isolates.ThreadOfIsolate(js_heaps_.TagOf(stop.isolate));
  if (!thread.valid()) {
    js_heaps_.VisitSoon();
    return Now() - stop.time > kLongestSearch;
  }
  context_.marks->NoteStop(thread, stop.mark);
  graphs_->Take(stop.session, {.time = stop.time, .thread = thread, .name = stop.mark});
  stop.has_snapshot_begun = true;
  return false;
}

void DevToolsHeaps::TakeAfterPassedMarks() {
  constexpr TimeNs kTimeForStopToArrive = 250 * kMillisecond;
  js_heaps_.VisitSoon();
  for (const auto& [tag, session] : js_heaps_.SessionsByTag()) {
    if (graphs_->IsTaking(session)) continue;
    const ThreadIndex thread = context_.isolates.ThreadOfIsolate(tag);
    if (const std::optional<std::string> mark =
            context_.marks->TakePassed(thread, Now() - kTimeForStopToArrive)) {
      graphs_->Take(session, {.time = Now(), .thread = thread, .name = *mark});
      context_.recording.problems().Add(
          kLateHeapGraphs, 1,
          fmt::format("{} at '{}'", context_.recording.trace().ThreadInProcess(thread), *mark));
    }
  }
}

void DevToolsHeaps::BeginLastVisit(TimeNs patience) {
  if (is_visiting()) return;
  patience_ = patience;
  js_heaps_.AskForLastReadings();
  Enter(Stage::kReadings);
}

void DevToolsHeaps::Finish() {
  if (graphs_) graphs_->GiveUp();
}

void DevToolsHeaps::AdvanceLastVisit() {
  constexpr TimeNs kLongestReading = 10 * kSecond;
  const bool is_late = Now() - stage_began_ > patience_;
  if (stage_ == Stage::kReadings) {
    const bool has_all = js_heaps_.TakeLastReadings();
    const bool is_reading =
        !js_heaps_.TakeAnsweredReadings() && Now() - stage_began_ < kLongestReading;
    if (!has_all && (!is_late || is_reading)) return;
    unanswered_visits_ += has_all ? 0 : 1;
    return Enter(graphs_ ? Stage::kEarlierSnapshots : Stage::kIdle);
  }
  if (graphs_->is_busy() && (!is_late || graphs_->has_answering_page())) return;
  graphs_->GiveUp();
  if (stage_ == Stage::kLastSnapshots) return Enter(Stage::kIdle);
  for (const auto& [tag, session] : js_heaps_.SessionsByTag()) {
    graphs_->Take(session,
                  {.time = Now(), .thread = context_.isolates.ThreadOfIsolate(tag), .name = "end"});
  }
  Enter(Stage::kLastSnapshots);
}

void DevToolsHeaps::Enter(Stage stage) {
  stage_ = stage;
  stage_began_ = Now();
  if (stage != Stage::kIdle) return;
  // Other pages may stay open. A browser without a relay ignores the call.
  js_heaps_.Resume();
  pipe_.Call("", kProceedMethod, json::Value::object());
}

// Those after the recording's end count as made at it.
void DevToolsHeaps::Add(const IsolateProfile& reading) {
  const TimeNs time = std::min(reading.time, context_.recording.end() - 1);
  const v8::HeapOwner owner = {context_.isolates.ThreadOfIsolate(reading.tag), reading.isolate,
                               context_.interval};
  context_.profiles.Add(v8::TryReadSampledHeap(reading.profile), time, owner);
  if (reading.blink_bytes) context_.profiles.AddBlinkHeap(*reading.blink_bytes, time, owner);
}

}  // namespace tracelode::record
