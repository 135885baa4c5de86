#include "symbols/search/downloader.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "base/error.h"
#include "base/text/units.h"

namespace tracelode {
namespace {

constexpr int kAttempts = 3;
constexpr std::chrono::milliseconds kFirstPause(200);
constexpr int kFailuresToGiveUp = 4;
constexpr std::chrono::milliseconds kLongestPause = std::chrono::seconds(30);
// Some servers answer only clients that call themselves this.
constexpr const char* kUserAgent = "Microsoft-Symbol-Server/10.0.0.0 Tracelode";

bool IsMiss(int status) {
  // Storage buckets that may not be listed answer 403 for a missing file.
  return status == 404 || status == 410 || status == 403;
}

bool MayPass(int status) {
  return status == 0 || status == 200 || status == 408 || status == 429 || status >= 500;
}

}  // namespace

Download Downloader::Get(const std::string& url, const std::string& label) {
  std::string failure = "the server was given up after several failures";
  std::chrono::milliseconds asked_pause(0);
  for (int attempt = 0; attempt < kAttempts && failures_in_a_row_ < kFailuresToGiveUp; ++attempt) {
    std::this_thread::sleep_for(std::max(kFirstPause * attempt * attempt, asked_pause));
    Spool body;
    HttpReply reply;
    try {
      reply = Request(url, label, body);
    } catch (const Error& error) {
      return {.failure = error.what()};
    }
    const bool is_whole = reply.status == 200 && reply.failure.empty();
    if (is_whole || IsMiss(reply.status)) {
      failures_in_a_row_ = 0;
      return {.content = is_whole ? body.Finish() : nullptr,
              .may_be_cut = reply.is_unframed,
              .was_forbidden = reply.status == 403};
    }
    failure = reply.failure.empty() ? fmt::format("HTTP status {}", reply.status) : reply.failure;
    asked_pause = std::chrono::seconds(std::min<uint64_t>(reply.retry_after_seconds, UINT32_MAX));
    if (!MayPass(reply.status) || reply.has_timed_out || asked_pause > kLongestPause) break;
  }
  ++failures_in_a_row_;
  return {.failure = failure};
}

HttpReply Downloader::Request(const std::string& url, const std::string& label, Spool& body) {
  std::unique_ptr<HttpClient> client;
  if (const std::lock_guard lock(mutex_); !idle_clients_.empty()) {
    client = std::move(idle_clients_.back());
    idle_clients_.pop_back();
  }
  if (!client) client = HttpClient::Create(kUserAgent, rules_.http);

  progress_.Describe(fmt::format("Asking for {}", label));
  uint64_t received = 0;
  HttpReply reply = client->Get(url, [&](Bytes piece, std::optional<uint64_t> length) {
    received += piece.size();
    if (std::max(received, length.value_or(0)) > rules_.most_bytes)
      throw Error("it has more than " + FormatBytes(rules_.most_bytes));
    body.Append(piece);
    progress_.Describe(fmt::format("Downloading {}: {}{}", label, FormatBytes(received),
                                   length ? " of " + FormatBytes(*length) : ""));
  });
  const std::lock_guard lock(mutex_);
  idle_clients_.push_back(std::move(client));
  return reply;
}

}  // namespace tracelode
