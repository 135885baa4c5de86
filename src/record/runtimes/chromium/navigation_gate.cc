#include "record/runtimes/chromium/navigation_gate.h"

namespace tracelode::record {

NavigationGate::NavigationGate(DevToolsPipe& pipe, std::function<TimeNs()> now)
    : pipe_(pipe), now_(std::move(now)) {
  pipe.AddListener([this](const DevToolsPipe::Event& event) {
    if (event.name != "Target.targetCreated" || closed_at_) return;
    closed_at_ = now_();
    pipe_.Call("", "Fetch.enable",
               {{"patterns", json::Value::array({{{"resourceType", "Document"}}})}});
  });
  pipe.Call("", "Target.setDiscoverTargets",
            {{"discover", true}, {"filter", json::Value::array({{{"type", "page"}}})}});
}

void NavigationGate::Advance(const std::function<bool()>& are_renderers_ready) {
  constexpr TimeNs kTimeToStartRenderer = 100 * kMillisecond;
  constexpr TimeNs kLongestHold = 2 * kSecond;
  if (!closed_at_) return;
  const TimeNs held = now_() - *closed_at_;
  if (held < kTimeToStartRenderer || (held < kLongestHold && !are_renderers_ready())) return;
  closed_at_.reset();
  // That lets the held requests go, and keeps interception out of the page's own loading.
  pipe_.Call("", "Fetch.disable", json::Value::object());
}

}  // namespace tracelode::record
