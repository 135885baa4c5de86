#pragma once

#include <functional>
#include <optional>

#include "record/runtimes/chromium/devtools_pipe.h"

namespace tracelode::record {

// A renderer begins to report its code some 200 ms after its start, and a driver navigates sooner.
// So when a page is opened, this holds back documents until the renderers are ready.
class NavigationGate {
 public:
  // It must outlive the pipe's last Serve().
  NavigationGate(DevToolsPipe& pipe, std::function<TimeNs()> now);

  // Call it now and then.
  void Advance(const std::function<bool()>& are_renderers_ready);

 private:
  DevToolsPipe& pipe_;
  std::function<TimeNs()> now_;
  std::optional<TimeNs> closed_at_;
};

}  // namespace tracelode::record
