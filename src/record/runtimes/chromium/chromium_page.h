#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "record/runtimes/chromium/devtools_pipe.h"
#include "record/runtimes/launch.h"

namespace tracelode::record {

// A browser that is starting connects its first renderer to the recorder at about the moment that
// the page's scripts begin, and what they compile before that can stay unnamed for good. So it
// starts on a blank page, and is sent to its URL over the DevTools pipe once it is ready.
class DelayedPage {
 public:
  // Puts a blank page in the URL's place. Nothing if the command would then do something else.
  static std::optional<std::string> TakeUrl(Launch& launch);

  // It must outlive the pipe's last Serve().
  DelayedPage(std::string url, DevToolsPipe& pipe) : url_(std::move(url)), pipe_(pipe) {}

  // Call it now and then. It returns true once the page has been opened, or cannot be.
  bool Advance(const std::function<bool()>& are_renderers_ready);
  bool was_opened() const { return stage_ == Stage::kOpened; }
  const std::string& url() const { return url_; }

 private:
  using Clock = std::chrono::steady_clock;
  enum class Stage { kWithoutPage, kReachingPage, kAwaitingNames, kOpened };

  void AttachToBlankPage(const json::Value& listing);
  void ReachRenderer(const json::Value& attached);

  std::string url_;
  DevToolsPipe& pipe_;
  std::string session_;
  Stage stage_ = Stage::kWithoutPage;
  Clock::time_point stage_start_ = Clock::now();
};

}  // namespace tracelode::record
