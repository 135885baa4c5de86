#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/io/byte_source.h"
#include "base/io/http.h"
#include "base/io/progress.h"

namespace tracelode {

// With neither content nor a failure, the server does not have the file.
struct Download {
  SharedSource content;
  std::string failure;
  bool may_be_cut = false;
  bool was_forbidden = false;
};

struct DownloadRules {
  HttpSettings http;
  // Several times the largest symbol files in use. It ends a reply that never would.
  uint64_t most_bytes = uint64_t{32} << 30;
};

// Gets files from one server. Safe from several threads.
class Downloader {
 public:
  Downloader(DownloadRules rules, Progress& progress)
      : rules_(std::move(rules)), progress_(progress) {}

  // Tries again after a failure that may pass, but not after a time-out. Gives the server up once
  // several files in a row have failed, so that a dead one costs a bounded time.
  Download Get(const std::string& url, const std::string& label);

 private:
  HttpReply Request(const std::string& url, const std::string& label, Spool& body);

  DownloadRules rules_;
  Progress& progress_;
  std::atomic<int> failures_in_a_row_ = 0;
  std::mutex mutex_;
  std::vector<std::unique_ptr<HttpClient>> idle_clients_;
};

}  // namespace tracelode
