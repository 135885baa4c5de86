#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "record/linux/system_call.h"
#include "record/runtimes/launch.h"

namespace tracelode::record {

// A browser that is starting connects its first renderer to the recorder at about the moment that
// the page's scripts begin, and what they compile before that can stay unnamed for good. So it
// starts on a blank page, and is sent to its URL over the DevTools pipe once it is ready.
class DelayedPage {
 public:
  // Takes the URL out of the launch. Nothing if the command would then do something else.
  static std::optional<DelayedPage> TakeFrom(Launch& launch);

  // Call it now and then. It returns true once the page has been opened, or cannot be.
  bool Advance(const std::function<bool()>& are_renderers_ready);
  bool was_opened() const { return stage_ == Stage::kOpened; }
  const std::string& url() const { return url_; }

 private:
  using Clock = std::chrono::steady_clock;
  enum class Stage { kListing, kAttaching, kReachingRenderer, kAwaitingNames, kOpened };

  DelayedPage(std::string url, Descriptor own_end, Descriptor browser_end);
  void HandleReply(std::string_view text);
  void Call(std::string_view method, std::string_view parameter = {}, std::string_view value = {});

  std::string url_;
  Descriptor own_end_;
  Descriptor browser_end_;
  std::string received_;
  std::string session_;
  Stage stage_ = Stage::kListing;
  bool awaits_reply_ = false;
  Clock::time_point stage_start_ = Clock::now();
};

}  // namespace tracelode::record
