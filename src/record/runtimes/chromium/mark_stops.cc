#include "record/runtimes/chromium/mark_stops.h"

#include <algorithm>

#include "base/text/glob.h"

namespace tracelode::record {
namespace {

constexpr std::string_view kStoppingScript =
#include "stop_at_marks.js.inc"
    ;

}  // namespace

MarkStops::MarkStops(DevToolsPipe& pipe, std::span<const std::string> globs,
                     std::function<TimeNs()> now)
    : pipe_(pipe), script_(kStoppingScript), now_(std::move(now)) {
  constexpr std::string_view kPlaceholder = "'PATTERN'";
  script_.replace(script_.find(kPlaceholder), kPlaceholder.size(),
                  json::AsciiTextOf(RegExpOfGlobs(globs)));
  pipe.AddListener([this](const DevToolsPipe::Event& event) {
    using json::Member;
    const std::string named(json::TextOf(Member(event.parameters, "sessionId")));
    if (event.name == "Target.attachedToTarget") {
      OnAttached(named, Member(event.parameters, "targetInfo"));
    } else if (event.name == "Target.detachedFromTarget") {
      targets_.erase(named);
    } else if (event.name == "Debugger.paused") {
      OnPaused(std::string(event.session),
               json::Element(Member(event.parameters, "callFrames"), 0));
    }
  });
}

void MarkStops::ResumeIf(const std::function<bool(Stop&)>& is_done) {
  stops_.remove_if([&](Stop& stop) {
    if (!is_done(stop)) return false;
    Resume(stop.session);
    return true;
  });
}

void MarkStops::OnAttached(const std::string& session, const json::Value& target) {
  const std::string_view type = json::TextOf(json::Member(target, "type"));
  const std::string_view id = json::TextOf(json::Member(target, "targetId"));
  const bool is_worker = type.ends_with("worker");
  const auto is_same = [&](const auto& watched) { return watched.second == id; };
  if ((!is_worker && type != "page" && type != "iframe") ||
      std::any_of(targets_.begin(), targets_.end(), is_same))
    return;
  targets_[session] = id;
  pipe_.Call(session, "Debugger.enable", {{"maxScriptsCacheSize", 0}});
  if (is_worker)
    return pipe_.Call(session, "Runtime.evaluate", {{"expression", script_}, {"silent", true}});
  pipe_.Call(session, "Page.enable", json::Value::object());
  pipe_.Call(session, "Page.addScriptToEvaluateOnNewDocument",
             {{"source", script_}, {"runImmediately", true}});
}

void MarkStops::OnPaused(const std::string& session, const json::Value& frame) {
  using json::Member;
  // The page's own debugger statements do nothing, as without DevTools.
  if (Member(frame, "functionName") != "tracelodeMark") return Resume(session);
  pipe_.Call(session, "Debugger.evaluateOnCallFrame",
             {{"callFrameId", Member(frame, "callFrameId")}, {"expression", "entry.name"}},
             [this, session, time = now_()](const json::Value& result) {
               const std::string mark(json::TextOf(Member(Member(result, "result"), "value")));
               Identify({.session = session, .mark = mark, .time = time});
             });
}

void MarkStops::Identify(const Stop& stop) {
  // The handles of the stopped frames' scopes would be their variables' shortest paths.
  pipe_.Call(stop.session, "Runtime.releaseObjectGroup", {{"objectGroup", "backtrace"}});
  pipe_.Call(stop.session, "Runtime.getIsolateId", json::Value::object(),
             [this, stop](const json::Value& result) {
               stops_.emplace_back(stop).isolate = json::TextOf(json::Member(result, "id"));
             });
}

void MarkStops::Resume(const std::string& session) {
  pipe_.Call(session, "Debugger.resume", json::Value::object());
}

}  // namespace tracelode::record
