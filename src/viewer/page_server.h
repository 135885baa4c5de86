#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <string_view>

#include "base/json/json_writer.h"
#include "serve/loopback_server.h"
#include "viewer/query.h"

namespace tracelode::viewer {

// Serves the page's files and the answers to its questions, to whoever has its secret address.
class PageServer {
 public:
  // Writes the fields of one object, or returns false if there is no such question. It is called on
  // several threads at once.
  using Answerer = std::function<bool(std::string_view question, const Query&, JsonWriter&)>;

  // `landing` ends the page's address. Port 0 is any that is free.
  PageServer(std::string landing, Answerer answer, uint16_t port);

  // Whoever has this can read the trace.
  std::string url() const;
  // It leads to url(), once. Other users can read a browser's command line, so that gets this.
  std::string url_for_one_use() const;

 private:
  std::string PagePath() const;
  WebReply Reply(const WebRequest& request);
  WebReply Route(const WebRequest& request);

  const std::string landing_;
  const Answerer answer_;
  const std::string token_ = MakeSecret();
  const std::string ticket_ = MakeSecret();
  std::atomic<bool> is_ticket_used_ = false;
  LoopbackServer server_;  // Last, so that it stops first.
};

}  // namespace tracelode::viewer
