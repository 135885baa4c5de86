#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace tracelode::test {

struct CannedReply {
  int status = 200;
  std::string body;
  std::string location;
  bool is_gzip = false;  // Says so in Content-Encoding.
  // After half of the body, one of these happens in place of the rest.
  bool hangs_up = false;
  bool stalls = false;
  bool has_length = true;
  std::string type = "application/octet-stream";
  std::string retry_after;
  std::string token;  // Unless the header X-Token has it, the status is 401.
};

// A real HTTP server on loopback, on a port of its own.
class HttpServer {
 public:
  // It is given the path as the request spelled it, on several threads at once.
  using Handler = std::function<CannedReply(const std::string& path)>;

  explicit HttpServer(Handler handler);
  ~HttpServer();

  std::string url() const;
  std::vector<std::string> requests() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Answers one path, and 404 to all others.
HttpServer::Handler ServeOnly(const std::string& path, const CannedReply& reply);

}  // namespace tracelode::test
