#include "record/runtimes/chromium/chromium_page.h"

#include <algorithm>
#include <filesystem>

#include "base/json/json_value.h"
#include "base/text/paths.h"
#include "base/text/url.h"

namespace tracelode::record {
namespace {

std::optional<std::string> UrlOfWord(const std::string& word) {
  if (SplitUrl(word) || word.starts_with("data:")) return word;
  if (!IsRegularFile(word)) return std::nullopt;
  const std::filesystem::path path = std::filesystem::absolute(AsPath(word));
  const std::string drive = PathText(path.root_name());
  const std::u8string rest = path.relative_path().generic_u8string();
  return (drive.empty() ? "file:///" : "file:///" + drive + "/") +
         PercentEncode(std::string(rest.begin(), rest.end()));
}

}  // namespace

std::optional<std::string> DelayedPage::TakeUrl(Launch& launch) {
  const auto is_page = [](const std::string& word) { return !word.starts_with('-'); };
  const std::span<std::string> words = launch.OwnWords();
  if (launch.HasFlag("--app") || launch.HasFlag("--no-startup-window") ||
      std::count_if(words.begin(), words.end(), is_page) != 1) {
    return std::nullopt;
  }
  std::string& word = *std::find_if(words.begin(), words.end(), is_page);
  std::optional<std::string> url = UrlOfWord(word);
  if (url) word = "about:blank";
  return url;
}

bool DelayedPage::Advance(const std::function<bool()>& are_renderers_ready) {
  constexpr std::chrono::seconds kLongestStart(60);
  // A browser without the feature never connects.
  constexpr std::chrono::seconds kLongestConnecting(5);
  if (stage_ == Stage::kWithoutPage) {
    stage_ = Stage::kReachingPage;
    pipe_.Call("", "Target.getTargets", json::Value::object(),
               [this](const json::Value& listing) { AttachToBlankPage(listing); });
  }
  if (stage_ == Stage::kAwaitingNames &&
      (are_renderers_ready() || Clock::now() - stage_start_ > kLongestConnecting)) {
    pipe_.Call(session_, "Page.navigate", {{"url", url_}});
    stage_ = Stage::kOpened;
  }
  return was_opened() || Clock::now() - stage_start_ > kLongestStart;
}

void DelayedPage::AttachToBlankPage(const json::Value& listing) {
  using json::Member;
  for (const json::Value& target : json::Elements(Member(listing, "targetInfos"))) {
    if (Member(target, "type") != "page" || Member(target, "url") != "about:blank") continue;
    return pipe_.Call("", "Target.attachToTarget",
                      {{"targetId", Member(target, "targetId")}, {"flatten", true}},
                      [this](const json::Value& attached) { ReachRenderer(attached); });
  }
  stage_ = Stage::kWithoutPage;
}

void DelayedPage::ReachRenderer(const json::Value& attached) {
  session_ = json::TextOf(json::Member(attached, "sessionId"));
  if (session_.empty()) {
    stage_ = Stage::kWithoutPage;
    return;
  }
  pipe_.Call(session_, "Page.getFrameTree", json::Value::object(),
             [this](const json::Value& /*tree*/) {
               stage_ = Stage::kAwaitingNames;
               stage_start_ = Clock::now();
             });
}

}  // namespace tracelode::record
