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

ChromiumJsHeap::ChromiumJsHeap(DevToolsPipe& pipe, IsolateProfileSink& sink, const Options& options)
    : pipe_(pipe), sink_(sink), options_(options) {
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

// A target on a busy thread, or on none yet, does not tell its isolate.
void ChromiumJsHeap::ReleaseSilentTargets() {
  constexpr TimeNs kLongestHold = 2 * kSecond;
  for (const auto& [session, since] : std::map(held_since_)) {
    if (sink_.Now() - since > kLongestHold) Release(session);
  }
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
    std::erase_if(page_sessions_, [&](const auto& page) { return page.second == session; });
  }
  if (event == "Target.attachedToTarget" && !session.empty()) OnAttached(session, parameters);
}

void ChromiumJsHeap::OnAttached(const std::string& session, const json::Value& parameters) {
  const json::Value& target = json::Member(parameters, "targetInfo");
  const std::string_view type = json::TextOf(json::Member(target, "type"));
  // A page's second session is DelayedPage's, which CallsAfterRecorder() does not detach.
  const std::string id(json::TextOf(json::Member(target, "targetId")));
  if (type == "page" && !page_sessions_.try_emplace(id, session).second) return;
  if (!sessions_.try_emplace(session, sink_.Now() + kShortestPause / 4).second) return;
  // These have an isolate of their own, and there is no time to ask: a worker may soon be too busy
  // to answer, and once a page navigates, calls wait until after its first script.
  const bool has_own_isolate = type.ends_with("worker") ||
                               (type == "page" && json::Member(target, "canAccessOpener") != true);
  if (has_own_isolate) StartSampling(session);
  pipe_.Call(session, "Runtime.getIsolateId", json::Value::object(),
             [this, session](const json::Value& result) {
               NoteIsolate(session, IsolateIn(result));
               Release(session);
             });
  FollowTargetsOf(session);
  if (json::Member(parameters, "waitingForDebugger") == true) held_since_[session] = sink_.Now();
  if (has_own_isolate) Release(session);
}

void ChromiumJsHeap::Release(const std::string& session) {
  if (held_since_.erase(session) > 0)
    pipe_.Call(session, "Runtime.runIfWaitingForDebugger", json::Value::object());
}

void ChromiumJsHeap::FollowTargetsOf(const std::string& session) {
  json::Value parameters = {{"autoAttach", true},
                            {"waitForDebuggerOnStart", options_.holds_new_targets},
                            {"flatten", true}};
  // A service worker is reached from the browser. A page's session with it would end with the page.
  if (!session.empty())
    parameters["filter"] = {{{"type", "service_worker"}, {"exclude", true}}, json::Value::object()};
  pipe_.Call(session, "Target.setAutoAttach", std::move(parameters));
}

// An isolate's profiler stops, and forgets all, when any session that started it goes. So of the
// pages that share one, as a popup and its opener do, only the first starts it.
void ChromiumJsHeap::NoteIsolate(const std::string& session, const std::string& id) {
  if (id.empty() || !sessions_.contains(session)) return;
  const bool was_here = std::exchange(isolate_ids_[session], id) == id;
  Isolate& isolate =
      isolates_.try_emplace(id, Isolate{.number = options_.first_number + isolates_.size()})
          .first->second;
  const auto starters = isolate_ids_.find(isolate.starter);
  if (starters != isolate_ids_.end() && starters->second == id) return;
  // This page's earlier blocks went with the one that has closed.
  lost_profiles_ += was_here && !isolate.starter.empty() ? 1 : 0;
  isolate.starter = session;
  StartSampling(session);
}

// It does nothing where the profiler is running. A session's profiler follows its navigations.
void ChromiumJsHeap::StartSampling(const std::string& session) {
  pipe_.Call(session, "HeapProfiler.startSampling", {{"samplingInterval", options_.interval}});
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
                 isolate.tag = std::to_string(options_.first_number + ++tag_count_);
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
               if (profile->empty()) {
                 // The profiler has stopped with a session that had started it.
                 ++lost_profiles_;
                 StartSampling(session);
               }
               isolate.profile = profile;
               isolate.blink_bytes = *blink_bytes;
               isolate.profile_time = now;
             });
}

}  // namespace tracelode::record
