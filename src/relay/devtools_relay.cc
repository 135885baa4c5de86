#include "relay/devtools_relay.h"

#include <algorithm>
#include <array>

#include "base/json/json_value.h"

namespace tracelode::record {
namespace {

// Of our own calls outside any session. Drivers count up from 1.
constexpr uint64_t kOwnCallId = INT32_MAX;

void AppendMessage(const json::Value& message, std::string& stream) {
  stream += json::AsciiTextOf(message);
  stream += '\0';
}

// Passes on each whole message, until `take` returns false. The first `scanned` bytes hold no end.
template <typename Take>
void TakeMessages(std::string& stream, size_t scanned, const Take& take) {
  size_t start = 0;
  for (size_t end = stream.find('\0', scanned); end != std::string::npos;
       end = stream.find('\0', start)) {
    if (!take(std::string_view(stream).substr(start, end - start))) break;
    start = end + 1;
  }
  stream.erase(0, start);
}

// Chromium appends it last, so a screenshot of megabytes need not be parsed.
std::string_view SessionOf(std::string_view message) {
  constexpr std::string_view kKey = R"(,"sessionId":")";
  constexpr size_t kLongestTail = 128;
  std::string_view tail = message.substr(message.size() - std::min(message.size(), kLongestTail));
  const size_t key = tail.rfind(kKey);
  if (key == std::string_view::npos) return {};
  tail.remove_prefix(key + kKey.size());
  const std::string_view session = tail.substr(0, tail.find('"'));
  return tail.substr(session.size()) == "\"}" ? session : std::string_view();
}

bool IsClosingCall(std::string_view message) {
  constexpr auto kClosingMethods = std::to_array<std::string_view>(
      {"Browser.close", "Page.close", "Target.closeTarget", "Target.disposeBrowserContext"});
  constexpr size_t kLongestCall = 1 << 10;
  if (message.size() > kLongestCall) return false;
  const json::Value call = json::Parse(message);
  const std::string_view method = json::TextOf(json::Member(call, "method"));
  return std::count(kClosingMethods.begin(), kClosingMethods.end(), method) > 0;
}

}  // namespace

std::string CallsAfterRecorder() {
  std::string calls;
  AppendMessage({{"id", kOwnCallId}, {"method", "Fetch.disable"}}, calls);
  AppendMessage(
      {{"id", kOwnCallId},
       {"method", "Target.setAutoAttach"},
       {"params", {{"autoAttach", false}, {"waitForDebuggerOnStart", false}, {"flatten", true}}}},
      calls);
  return calls;
}

DevToolsRelay::DevToolsRelay() {
  AppendMessage({{"id", kOwnCallId}, {"method", "Target.attachToBrowserTarget"}}, to_browser);
}

void DevToolsRelay::FromDriver(std::string_view bytes) {
  from_driver_ += bytes;
  if (bytes.find('\0') != std::string_view::npos) Forward();
}

void DevToolsRelay::FromRecorder(std::string_view bytes) {
  from_recorder_ += bytes;
  Forward();
}

void DevToolsRelay::FromBrowser(std::string_view bytes) {
  const size_t scanned = from_browser_.size();
  const bool was_attached = is_attached_;
  from_browser_ += bytes;
  TakeMessages(from_browser_, scanned, [&](std::string_view message) {
    Route(message);
    return true;
  });
  if (is_attached_ != was_attached) Forward();
}

void DevToolsRelay::OnRecorderGone() {
  has_recorder_ = may_hold_ = false;
  to_recorder.clear();
  from_recorder_ = CallsAfterRecorder();
  Proceed();
}

void DevToolsRelay::Proceed() {
  is_cleared_ |= std::exchange(is_holding_, false);
  Forward();
}

void DevToolsRelay::Forward() {
  if (!is_attached_) return;
  TakeMessages(from_recorder_, 0, [&](std::string_view message) {
    json::Value call = json::Parse(message);
    const std::string_view method = json::TextOf(json::Member(call, "method"));
    if (method == kHoldMethod) {
      may_hold_ = true;
    } else if (method == kProceedMethod) {
      is_cleared_ |= std::exchange(is_holding_, false);
    } else if (call.is_object() && !root_session_.empty()) {
      call.emplace("sessionId", root_session_);
      AppendMessage(call, to_browser);
    }
    return true;
  });
  TakeMessages(from_driver_, 0, [&](std::string_view message) {
    if (is_holding_) return false;
    const bool is_free = std::exchange(is_cleared_, false) || !may_hold_;
    if (!is_free && IsClosingCall(message)) {
      AppendMessage({{"method", kClosingEvent}}, to_recorder);
      is_holding_ = true;
      return false;
    }
    to_browser.append(message).push_back('\0');
    return true;
  });
}

void DevToolsRelay::Route(std::string_view message) {
  // Until our call is answered, the browser has heard nothing of the driver.
  if (!is_attached_) {
    const json::Value answer = json::Parse(message);
    is_attached_ = json::WholeNumberOf(json::Member(answer, "id")) == kOwnCallId;
    root_session_ = json::TextOf(json::Member(json::Member(answer, "result"), "sessionId"));
    if (!root_session_.empty()) own_sessions_.insert(root_session_);
    return;
  }
  if (!own_sessions_.contains(SessionOf(message))) return to_driver.append(message).push_back('\0');
  if (message.starts_with(R"({"method":"Target.attachedToTarget")")) {
    const json::Value event = json::Parse(message);
    const std::string_view session =
        json::TextOf(json::Member(json::Member(event, "params"), "sessionId"));
    if (!session.empty()) own_sessions_.emplace(session);
  }
  if (has_recorder_) to_recorder.append(message).push_back('\0');
}

}  // namespace tracelode::record
