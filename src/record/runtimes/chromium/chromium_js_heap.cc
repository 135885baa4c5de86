#include "record/runtimes/chromium/chromium_js_heap.h"

#include <fmt/core.h>

#include <algorithm>

#include "trace/code/jit_name.h"

namespace tracelode::record {
namespace {

constexpr TimeNs kShortestPause = kSecond;
constexpr TimeNs kLongestPause = 10 * kSecond;

std::string IsolateIn(const json::Value& result) {
  return std::string(json::TextOf(json::Member(result, "id")));
}

}  // namespace

ChromiumJsHeap::ChromiumJsHeap(DevToolsPipe& pipe, IsolateProfileSink& sink, uint64_t interval,
                               uint64_t first_number)
    : pipe_(pipe), sink_(sink), interval_(interval), first_number_(first_number) {
  pipe.AddListener(
      [this](const DevToolsPipe::Event& event) { OnEvent(event.name, event.parameters); });
  FollowTargetsOf("");
}

void ChromiumJsHeap::Advance() {
  for (auto& [session, due] : sessions_) {
    if (sink_.Now() < due) continue;
    due = kAfterTrace;
    Visit(session);
  }
  AddProfiles();
}

void ChromiumJsHeap::AskForLastReadings() {
  has_stopped_ = true;
  for (const auto& [session, due] : sessions_) {
    owing_last_.insert(session);
    Visit(session);
  }
}

bool ChromiumJsHeap::TakeLastReadings() {
  std::erase_if(owing_last_,
                [&](const std::string& session) { return !sessions_.contains(session); });
  return TakeAnsweredReadings() && owing_last_.empty();
}

bool ChromiumJsHeap::TakeAnsweredReadings() {
  std::erase_if(reading_last_,
                [&](const std::string& session) { return !sessions_.contains(session); });
  if (!reading_last_.empty()) return false;
  AddProfiles();
  return std::none_of(isolates_.begin(), isolates_.end(), [](const auto& entry) {
    return entry.second.was_asked_for_last && entry.second.profile;
  });
}

void ChromiumJsHeap::Resume() {
  has_stopped_ = false;
  owing_last_.clear();
  reading_last_.clear();
  for (auto& [id, isolate] : isolates_) isolate.was_asked_for_last = false;
}

std::map<std::string, std::string> ChromiumJsHeap::SessionsByTag() const {
  std::map<std::string, std::string> sessions;
  for (const auto& [session, id] : isolate_ids_) {
    if (const std::string tag = TagOf(id); sink_.Knows(tag)) sessions[tag] = session;
  }
  return sessions;
}

std::string ChromiumJsHeap::TagOf(const std::string& id) const {
  const auto isolate = isolates_.find(id);
  return isolate == isolates_.end() ? "" : isolate->second.tag;
}

void ChromiumJsHeap::VisitSoon() {
  for (auto& [session, due] : sessions_) {
    if (due != kAfterTrace) due = sink_.Now();
  }
}

void ChromiumJsHeap::AddProfiles() {
  for (auto& [id, isolate] : isolates_) {
    if (!isolate.profile) continue;
    if (sink_.Knows(isolate.tag)) {
      sink_.Add({isolate.tag, isolate.number, isolate.profile_time, *isolate.profile,
                 isolate.blink_bytes});
      isolate.profile = nullptr;
    } else if (sink_.Now() - isolate.profile_time > 2 * kLongestPause) {
      isolate.profile = nullptr;
      ++lost_profiles_;
    }
  }
}

void ChromiumJsHeap::OnEvent(std::string_view event, const json::Value& parameters) {
  const std::string session(json::TextOf(json::Member(parameters, "sessionId")));
  if (event == "Target.detachedFromTarget") {
    sessions_.erase(session);
    isolate_ids_.erase(session);
    sampling_sessions_.erase(session);
  }
  if (event != "Target.attachedToTarget" || session.empty()) return;
  if (!sessions_.try_emplace(session, sink_.Now() + kShortestPause / 4).second) return;
  // These have an isolate of their own, and there is no time to ask: a worker may soon be too busy
  // to answer, and once a page navigates, calls wait until after its first script.
  const json::Value& target = json::Member(parameters, "targetInfo");
  const std::string_view type = json::TextOf(json::Member(target, "type"));
  const bool is_new_page = type == "page" && json::TextOf(json::Member(target, "openerId")).empty();
  if (is_new_page || type.ends_with("worker")) StartSampling(session);
  pipe_.Call(
      session, "Runtime.getIsolateId", json::Value::object(),
      [this, session](const json::Value& result) { NoteIsolate(session, IsolateIn(result)); });
  FollowTargetsOf(session);
}

// New targets are not made to wait for us, or they would wait for ever once the recorder has gone.
void ChromiumJsHeap::FollowTargetsOf(const std::string& session) {
  pipe_.Call(session, "Target.setAutoAttach",
             {{"autoAttach", true}, {"waitForDebuggerOnStart", false}, {"flatten", true}});
}

// An isolate's profiler stops, and forgets all, when any session that started it goes. So of the
// pages that share one, as a popup and its opener do, only the first starts it.
void ChromiumJsHeap::NoteIsolate(const std::string& session, const std::string& id) {
  if (id.empty() || !sessions_.contains(session)) return;
  const bool was_here = std::exchange(isolate_ids_[session], id) == id;
  Isolate& isolate =
      isolates_.try_emplace(id, Isolate{.number = first_number_ + isolates_.size()}).first->second;
  const auto starters = isolate_ids_.find(isolate.starter);
  if (starters != isolate_ids_.end() && starters->second == id) return;
  // This page's earlier blocks went with the one that has closed.
  lost_profiles_ += was_here && !isolate.starter.empty() ? 1 : 0;
  isolate.starter = session;
  StartSampling(session);
}

// It does nothing where the profiler is running. A session's profiler follows its navigations.
void ChromiumJsHeap::StartSampling(const std::string& session) {
  pipe_.Call(session, "HeapProfiler.startSampling", {{"samplingInterval", interval_}});
  if (!sampling_sessions_.insert(session).second) return;
  pipe_.Call(session, "Page.getFrameTree", json::Value::object(),
             [this](const json::Value& result) {
               const json::Value& frame = json::Member(json::Member(result, "frameTree"), "frame");
               const std::string_view url = json::TextOf(json::Member(frame, "url"));
               late_starts_ += url.starts_with("http") || url.starts_with("file:") ? 1 : 0;
             });
}

void ChromiumJsHeap::Visit(const std::string& session) {
  pipe_.Call(session, "Runtime.getIsolateId", json::Value::object(),
             [this, session, is_last = has_stopped_](const json::Value& result) {
               if (!sessions_.contains(session)) return;
               sessions_[session] = sink_.Now() + kShortestPause;
               const std::string id = IsolateIn(result);
               if (is_last) owing_last_.erase(session);
               if (id.empty()) return;
               NoteIsolate(session, id);
               Isolate& isolate = isolates_[id];
               if (is_last ? std::exchange(isolate.was_asked_for_last, true)
                           : has_stopped_ || sink_.Now() < isolate.due)
                 return;
               if (is_last) reading_last_.insert(session);
               if (!sink_.Knows(isolate.tag)) {
                 isolate.tag = std::to_string(first_number_ + ++tag_count_);
                 const std::string code =
                     fmt::format("(function {}{}() {{}})()", kIsolateTagPrefix, isolate.tag);
                 pipe_.Call(session, "Runtime.evaluate", {{"expression", code}, {"silent", true}});
               }
               ReadProfile(session, id);
             });
}

void ChromiumJsHeap::ReadProfile(const std::string& session, const std::string& id) {
  // Each reading collects the garbage first, which must stay a small part of the page's time.
  constexpr TimeNs kPausePerCost = 20;

  const TimeNs asked_at = sink_.Now();
  isolates_[id].due = asked_at + kLongestPause;
  const auto profile = std::make_shared<std::string>();
  pipe_.Call(session, "HeapProfiler.getSamplingProfile", json::Value::object(),
             [profile](const json::Value& result) { *profile = SamplingProfileIn(result); });
  // The profile has just had the garbage collected.
  const auto blink_bytes = std::make_shared<std::optional<uint64_t>>();
  pipe_.Call(session, "Runtime.getHeapUsage", json::Value::object(),
             [blink_bytes](const json::Value& result) {
               const json::Value& used = json::Member(result, "embedderHeapUsedSize");
               if (used.is_number())
                 *blink_bytes = std::max<int64_t>(json::ScaledNumberOf(used, 1), 0);
             });
  pipe_.Call(session, "Runtime.getIsolateId", json::Value::object(),
             [this, session, id, profile, blink_bytes, asked_at,
              is_last = has_stopped_](const json::Value& result) {
               if (is_last) reading_last_.erase(session);
               const TimeNs now = sink_.Now();
               Isolate& isolate = isolates_[id];
               isolate.due = asked_at + std::clamp((now - asked_at) * kPausePerCost,
                                                   kShortestPause / 2, kLongestPause);
               if (IsolateIn(result) != id) {
                 // The page has navigated, and the tag may have run in its new process.
                 isolate.tag.clear();
                 return;
               }
               isolate.profile = profile;
               isolate.blink_bytes = *blink_bytes;
               isolate.profile_time = now;
             });
}

}  // namespace tracelode::record
