#include "record/runtimes/chromium/devtools_heaps.h"

#include <algorithm>

#include "relay/devtools_relay.h"

namespace tracelode::record {

DevToolsHeaps::DevToolsHeaps(DevToolsPipe& pipe, const Context& context, uint64_t number)
    : pipe_(pipe), context_(context), js_heaps_(pipe, *this, context.interval, number << 32) {
  if (context.takes_snapshots)
    graphs_.emplace(pipe, fmt::format("{}/snapshot-{}-", context.folder, number),
                    context.recording.graphs());
  pipe.AddListener([this](const DevToolsPipe::Event& event) {
    if (event.name != kClosingEvent || is_visiting()) return;
    if (context_.recording.has_stopped()) return pipe_.Call("", kProceedMethod, {});
    // The driver is waiting, and its test has a time limit.
    BeginLastVisit(/*patience=*/kSecond / 2);
  });
}

void DevToolsHeaps::Serve() {
  if (!context_.recording.has_stopped() && !is_visiting()) js_heaps_.Advance();
  if (is_visiting()) AdvanceLastVisit();
}

void DevToolsHeaps::TakeMarked(std::vector<Marker>& marks) {
  js_heaps_.VisitSoon();
  for (const auto& [tag, session] : js_heaps_.SessionsByTag()) {
    const ThreadIndex thread = context_.isolates.ThreadOfIsolate(tag);
    const auto mark = std::find_if(marks.begin(), marks.end(),
                                   [&](const Marker& marker) { return marker.thread == thread; });
    if (mark == marks.end() || graphs_->IsTaking(session)) continue;
    graphs_->Take(session, {.time = Now(),
                            .thread = thread,
                            .name = std::string(context_.recording.trace().strings[mark->name])});
    marks.erase(mark);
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
