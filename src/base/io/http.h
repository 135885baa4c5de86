#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/io/byte_reader.h"

namespace tracelode {

struct HttpReply {
  int status = 0;       // Of the last reply after redirects; 0 if none came.
  std::string failure;  // Why no reply came, or why its body is incomplete.
  // The body ended only by the connection's closing, which is also how a cut one ends.
  bool is_unframed = false;
  bool has_timed_out = false;
  uint64_t retry_after_seconds = 0;
};

struct HttpSettings {
  std::chrono::seconds patience{20};   // A request fails once it has made no headway for so long.
  std::chrono::seconds time_limit{0};  // For a whole request; 0 is none.
  std::vector<std::string> headers;
};

// Receives the body of a reply with status 200 in pieces, and its announced length. It may throw.
using HttpBodySink = std::function<void(Bytes piece, std::optional<uint64_t> length)>;

// Keeps connections open between requests. For one thread at a time.
class HttpClient {
 public:
  static std::unique_ptr<HttpClient> Create(const std::string& user_agent,
                                            const HttpSettings& settings);
  virtual ~HttpClient() = default;

  // Follows redirects, to HTTP and HTTPS only. The body may still be compressed with gzip.
  virtual HttpReply Get(const std::string& url, const HttpBodySink& sink) = 0;
};

}  // namespace tracelode
