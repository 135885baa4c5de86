#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "support/programs/http_server.h"

// Real browsers, kept off the network, and pages for them.
namespace tracelode::test {

// Serves a folder on loopback. A page says that it has finished by fetching /done.
class PageServer {
 public:
  // `script` is added to the end of each page named index.html.
  explicit PageServer(const std::string& folder, const std::string& script = "");

  std::string UrlOf(const std::string& page) const { return server_.url() + "/" + page; }
  bool is_done() const { return is_done_; }

 private:
  std::atomic<bool> is_done_ = false;
  HttpServer server_;
};

std::vector<std::string> ChromiumCommand(const std::string& url);
// Makes a profile at `profile`, which any user may write to.
std::vector<std::string> FirefoxCommand(const std::string& url, const std::string& profile);

}  // namespace tracelode::test
