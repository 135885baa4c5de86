#include "record/runtimes/chromium_page.h"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/json_value.h"
#include "base/text.h"
#include "base/url.h"

namespace tracelode::record {
namespace {

std::optional<std::string> UrlOfWord(const std::string& word) {
  if (SplitUrl(word) || word.starts_with("data:")) return word;
  if (!IsRegularFile(word)) return std::nullopt;
  return "file://" + PercentEncode(std::filesystem::absolute(word).native());
}

// With a profile in use, the URL goes to the running copy. With its usual one, Chrome refuses the
// pipe.
bool NamesAwkwardProfile(std::string_view word) {
  if (!TakePrefix(word, "--user-data-dir=")) return false;
  std::error_code ignored;
  return std::filesystem::is_symlink(AsPath(word) / "SingletonLock", ignored) ||
         word.find("/.config/") != std::string_view::npos;
}

bool NeedsItsUrl(const Launch& launch) {
  // These do their job on the first page, or need the pipe themselves.
  constexpr auto kFlags =
      std::to_array<std::string_view>({"--remote-debugging-pipe", "--dump-dom", "--screenshot",
                                       "--print-to-pdf", "--repl", "--app", "--no-startup-window"});
  return std::any_of(launch.words.begin(), launch.words.end(), NamesAwkwardProfile) ||
         std::any_of(kFlags.begin(), kFlags.end(),
                     [&](std::string_view flag) { return launch.HasFlag(flag); });
}

}  // namespace

std::optional<DelayedPage> DelayedPage::TakeFrom(Launch& launch) {
  const auto is_page = [](const std::string& word) { return !word.starts_with('-'); };
  std::vector<std::string>& words = launch.words;
  if (NeedsItsUrl(launch) || std::count_if(words.begin() + 1, words.end(), is_page) != 1)
    return std::nullopt;
  std::string& word = *std::find_if(words.begin() + 1, words.end(), is_page);
  const std::optional<std::string> url = UrlOfWord(word);
  if (!url) return std::nullopt;

  auto [own_end, browser_end] = MakeSocketPair();
  word = "about:blank";
  launch.AddFlags({"--remote-debugging-pipe"});
  // It reads 3 and writes 4. Holding our end too, it does not quit if the recorder dies.
  launch.descriptors = {browser_end.get(), browser_end.get(), own_end.get()};
  return DelayedPage(*url, std::move(own_end), std::move(browser_end));
}

DelayedPage::DelayedPage(std::string url, Descriptor own_end, Descriptor browser_end)
    : url_(std::move(url)), own_end_(std::move(own_end)), browser_end_(std::move(browser_end)) {}

bool DelayedPage::Advance(const std::function<bool()>& are_renderers_ready) {
  constexpr std::chrono::seconds kLongestStart(60);
  // A browser without the feature never connects.
  constexpr std::chrono::seconds kLongestConnecting(5);
  std::array<char, 4096> buffer;
  for (ssize_t count = 0;
       (count = recv(own_end_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT)) > 0;) {
    received_.append(buffer.data(), count);
  }
  for (size_t end = 0; (end = received_.find('\0')) != std::string::npos;
       received_.erase(0, end + 1)) {
    HandleReply(std::string_view(received_).substr(0, end));
  }

  if (stage_ == Stage::kListing && !awaits_reply_) Call("Target.getTargets");
  if (stage_ == Stage::kAwaitingNames &&
      (are_renderers_ready() || Clock::now() - stage_start_ > kLongestConnecting)) {
    Call("Page.navigate", "url", url_);
    stage_ = Stage::kOpened;
  }
  return was_opened() || Clock::now() - stage_start_ > kLongestStart;
}

void DelayedPage::HandleReply(std::string_view text) {
  using json::Member;
  const json::Value reply = json::Value::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!reply.contains("id")) return;  // An event.
  awaits_reply_ = false;
  const json::Value& result = Member(reply, "result");
  if (stage_ == Stage::kListing) {
    for (const json::Value& target : json::Elements(Member(result, "targetInfos"))) {
      if (json::TextOf(Member(target, "type")) != "page" ||
          json::TextOf(Member(target, "url")) != "about:blank")
        continue;
      stage_ = Stage::kAttaching;
      return Call("Target.attachToTarget", "targetId", json::TextOf(Member(target, "targetId")));
    }
  } else if (stage_ == Stage::kAttaching) {
    session_ = json::TextOf(Member(result, "sessionId"));
    stage_ = session_.empty() ? Stage::kListing : Stage::kReachingRenderer;
    if (!session_.empty()) Call("Page.getFrameTree");
  } else if (stage_ == Stage::kReachingRenderer) {
    stage_ = Stage::kAwaitingNames;
    stage_start_ = Clock::now();
  }
}

void DelayedPage::Call(std::string_view method, std::string_view parameter,
                       std::string_view value) {
  json::Value call = {{"id", static_cast<int>(stage_) + 1}, {"method", method}};
  if (!parameter.empty()) call["params"][std::string(parameter)] = value;
  if (stage_ == Stage::kAttaching) call["params"]["flatten"] = true;
  if (!session_.empty()) call["sessionId"] = session_;
  const std::string text =
      call.dump(-1, ' ', /*ensure_ascii=*/true, json::Value::error_handler_t::replace);
  send(own_end_.get(), text.c_str(), text.size() + 1, MSG_DONTWAIT | MSG_NOSIGNAL);
  awaits_reply_ = true;
}

}  // namespace tracelode::record
