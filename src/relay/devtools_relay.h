#pragma once

#include <set>
#include <string>
#include <string_view>

namespace tracelode::record {

constexpr std::string_view kRelayProgram = "tracelode-relay";
// After kHoldMethod, the relay sends an event whenever the driver is about to close a page, and
// waits for kProceedMethod.
constexpr std::string_view kHoldMethod = "Tracelode.hold";
constexpr std::string_view kClosingEvent = "Tracelode.closing";
constexpr std::string_view kProceedMethod = "Tracelode.proceed";

// The calls that undo the recorder's, so that no page waits for it once it has gone. To detach its
// session would tell the driver.
std::string CallsAfterRecorder();

// Shares one DevTools connection between a driver and the recorder. The recorder gets a session of
// its own with the browser, so that neither sees the other's messages. Each ends in a zero byte.
class DevToolsRelay {
 public:
  DevToolsRelay();

  // These take any part of a stream.
  void FromDriver(std::string_view bytes);
  void FromRecorder(std::string_view bytes);
  void FromBrowser(std::string_view bytes);
  void OnRecorderGone();

  // Whether the driver's messages wait for the recorder.
  bool is_holding() const { return is_holding_; }
  void Proceed();

  // What is still to be written.
  std::string to_driver;
  std::string to_recorder;
  std::string to_browser;

 private:
  void Forward();
  void Route(std::string_view message);

  std::string from_driver_;
  std::string from_recorder_;
  std::string from_browser_;
  bool is_attached_ = false;  // The browser has answered our first call.
  bool has_recorder_ = true;
  bool may_hold_ = false;
  bool is_holding_ = false;
  bool is_cleared_ = false;  // The driver's next message has been held already.
  std::string root_session_;
  std::set<std::string, std::less<>> own_sessions_;
};

}  // namespace tracelode::record
