#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace tracelode {

struct WebRequest {
  std::string method;
  std::string path;  // Decoded, and without the query.
  std::multimap<std::string, std::string> parameters;
  std::string_view body;
};

struct WebReply {
  int status = 200;
  std::string type = "text/plain; charset=utf-8";
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
};

// An HTTP server that only this machine can reach. It refuses a request for any other host name,
// which is how a web page whose name was rebound to 127.0.0.1 would come.
class LoopbackServer {
 public:
  // It is called on several threads at once.
  using Handler = std::function<WebReply(const WebRequest&)>;

  // Port 0 is any that is free. Throws an Error if it cannot listen.
  LoopbackServer(uint16_t port, Handler handler);
  LoopbackServer(const LoopbackServer&) = delete;
  LoopbackServer& operator=(const LoopbackServer&) = delete;
  ~LoopbackServer();

  uint16_t port() const;
  // "http://127.0.0.1:PORT"
  std::string origin() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// 128 random bits, in hexadecimal.
std::string MakeSecret();

}  // namespace tracelode
