#include "symbols/search/downloader.h"

#include <fmt/core.h>

#include <thread>
#include <utility>

#include "base/error.h"
#include "base/units.h"

namespace tracelode {
namespace {

constexpr int kAttempts = 3;
constexpr std::chrono::milliseconds kFirstPause(200);
constexpr int kFailuresToGiveUp = 4;
// Several times the largest symbol files in use. It ends a reply that never would.
constexpr uint64_t kLargestDownload = uint64_t{32} << 30;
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
  for (int attempt = 0; attempt < kAttempts && failures_in_a_row_ < kFailuresToGiveUp; ++attempt) {
    if (attempt > 0) std::this_thread::sleep_for(kFirstPause * attempt * attempt);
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
    if (!MayPass(reply.status)) break;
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
  if (!client) client = HttpClient::Create(kUserAgent, patience_);

  progress_.Describe(fmt::format("Asking for {}", label));
  uint64_t received = 0;
  HttpReply reply = client->Get(url, [&](Bytes piece, std::optional<uint64_t> length) {
    received += piece.size();
    if (received > kLargestDownload)
      throw Error("it has more than " + FormatBytes(kLargestDownload));
    body.Append(piece);
    progress_.Describe(fmt::format("Downloading {}: {}{}", label, FormatBytes(received),
                                   length ? " of " + FormatBytes(*length) : ""));
  });
  const std::lock_guard lock(mutex_);
  idle_clients_.push_back(std::move(client));
  return reply;
}

}  // namespace tracelode
