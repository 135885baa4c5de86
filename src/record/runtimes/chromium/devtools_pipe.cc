#include "record/runtimes/chromium/devtools_pipe.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/text/paths.h"
#include "base/text/text.h"

namespace tracelode::record {
namespace {

// With a profile in use, the URL goes to the running copy. With its usual one, Chrome refuses the
// pipe.
bool NamesAwkwardProfile(std::string_view word) {
  if (!TakePrefix(word, "--user-data-dir=")) return false;
  std::error_code ignored;
  return std::filesystem::is_symlink(AsPath(word) / "SingletonLock", ignored) ||
         word.find("/.config/") != std::string_view::npos || word.ends_with("\\User Data");
}

}  // namespace

bool DevToolsPipe::SuitsLaunch(const Launch& launch) {
  return !launch.HasFlag("--remote-debugging-pipe") && SuitsRelay(launch);
}

bool DevToolsPipe::SuitsRelay(const Launch& launch) {
  // These do their job on the first page.
  constexpr auto kFlags =
      std::to_array<std::string_view>({"--dump-dom", "--screenshot", "--print-to-pdf", "--repl"});
  const auto is_awkward = [](std::string_view word) {
    return NamesAwkwardProfile(word) || word == "--remote-debugging-pipe=cbor";
  };
  return std::none_of(launch.words.begin(), launch.words.end(), is_awkward) &&
         std::none_of(kFlags.begin(), kFlags.end(),
                      [&](std::string_view flag) { return launch.HasFlag(flag); });
}

DevToolsPipe::DevToolsPipe(Launch& launch) : pipe_(OpenBrowserPipe(launch)) {
  launch.AddFlags({"--remote-debugging-pipe"});
}

void DevToolsPipe::Call(const std::string& session, std::string_view method, json::Value parameters,
                        Answer answer) {
  json::Value call = {{"id", ++last_id_}, {"method", method}, {"params", std::move(parameters)}};
  if (!session.empty()) call["sessionId"] = session;
  if (answer) answers_[last_id_] = std::move(answer);
  unsent_ += json::AsciiTextOf(call);
  unsent_ += '\0';
}

void DevToolsPipe::Serve() {
  std::array<char, 16384> buffer;
  // A heap snapshot must not keep the recorder from its other work.
  constexpr int kMostReads = 128;
  for (int reads = 0; reads < kMostReads; ++reads) {
    const size_t count = pipe_->Read(buffer);
    if (count == 0) break;
    std::string_view piece(buffer.data(), count);
    while (piece.find('\0') != std::string_view::npos) {
      received_ += TakeUntil(piece, '\0');
      Handle(json::Parse(std::exchange(received_, {})));
    }
    received_ += piece;
  }
  if (!unsent_.empty()) unsent_.erase(0, pipe_->Write(unsent_));
}

void DevToolsPipe::Handle(const json::Value& message) {
  using json::Member;
  if (const std::optional<uint64_t> id = json::WholeNumberOf(Member(message, "id"))) {
    if (const auto answer = answers_.extract(*id)) answer.mapped()(Member(message, "result"));
    return;
  }
  for (const Listener& listener : listeners_) {
    listener({.name = json::TextOf(Member(message, "method")),
              .session = json::TextOf(Member(message, "sessionId")),
              .parameters = Member(message, "params")});
  }
}

std::string SamplingProfileIn(const json::Value& result) {
  const json::Value& profile = json::Member(result, "profile");
  if (!profile.is_object()) return "";
  return json::AsciiTextOf(profile);
}

}  // namespace tracelode::record
