#include "serve/loopback_server.h"

#include <fmt/core.h>
#include <httplib.h>

#include <atomic>
#include <random>
#include <thread>

#include "base/error.h"
#include "base/os/desktop.h"
#include "base/text/text.h"
#include "base/text/units.h"

namespace tracelode {
namespace {

constexpr const char* kLoopback = "127.0.0.1";

// Any port will do, since ssh may forward another to ours.
bool NamesThisMachine(const httplib::Request& request) {
  if (request.get_header_value_count("Host") != 1) return false;
  const std::string host = AsciiLower(request.get_header_value("Host"));
  for (const std::string_view name : {kLoopback, "localhost", "[::1]"}) {
    std::string_view rest = host;
    if (!TakePrefix(rest, name)) continue;
    return rest.empty() || (TakePrefix(rest, ":") && ParseDecimal(rest));
  }
  return false;
}

void Send(WebReply reply, httplib::Response& response) {
  response.status = reply.status;
  for (const auto& [name, value] : reply.headers) response.set_header(name, value);
  if (reply.body.empty()) return;
  // httplib would compress plain content, which takes longer than sending it over loopback.
  const auto body = std::make_shared<std::string>(std::move(reply.body));
  response.set_content_provider(
      body->size(), reply.type, [body](size_t offset, size_t length, httplib::DataSink& sink) {
        return offset < body->size() &&
               sink.write(body->data() + offset, std::min(length, body->size() - offset));
      });
}

}  // namespace

struct LoopbackServer::State {
  httplib::Server server;
  int port = 0;
  std::thread thread;
  std::atomic<bool> has_ended = false;
};

LoopbackServer::LoopbackServer(uint16_t port, Handler handler) : state_(std::make_unique<State>()) {
  // Each open connection holds a thread, and a browser keeps six.
  constexpr size_t kThreads = 24;
  constexpr size_t kRequestsPerConnection = 1000;
  constexpr size_t kLargestBody = size_t{64} << 20;
  httplib::Server& server = state_->server;
  server.new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  server.set_keep_alive_max_count(kRequestsPerConnection);
  server.set_keep_alive_timeout(1);
  server.set_tcp_nodelay(true);
  server.set_socket_options([](socket_t socket) { ClaimPortAlone(static_cast<intptr_t>(socket)); });
  const auto reply = [handler = std::move(handler)](const httplib::Request& request,
                                                    httplib::Response& response) {
    Send(NamesThisMachine(request)
             ? handler({request.method, request.path, request.params, request.body})
             : WebReply{.status = 403,
                        .body = "This server answers only to 127.0.0.1 and localhost.\n"},
         response);
  };
  // httplib reads a body only on the way to a route, and a route's pattern costs stack.
  server.set_payload_max_length(kLargestBody);
  server.Post(".{0,200}", reply);
  server.set_pre_routing_handler(
      [reply](const httplib::Request& request, httplib::Response& response) {
        using Outcome = httplib::Server::HandlerResponse;
        if (request.method == "POST" && request.has_header("Content-Length"))
          return Outcome::Unhandled;
        reply(request, response);
        return Outcome::Handled;
      });

  if (port == 0) {
    state_->port = server.bind_to_any_port(kLoopback);
  } else if (server.bind_to_port(kLoopback, port)) {
    state_->port = port;
  }
  if (state_->port <= 0) {
    throw Error(fmt::format("cannot listen on port {} of {}; it may be in use", port, kLoopback));
  }
  state_->thread = std::thread([state = state_.get()] {
    state->server.listen_after_bind();
    state->has_ended = true;
  });
  // Until then, stop() would do nothing.
  while (!server.is_running() && !state_->has_ended) std::this_thread::yield();
}

LoopbackServer::~LoopbackServer() {
  state_->server.stop();
  state_->thread.join();
}

uint16_t LoopbackServer::port() const {
  return static_cast<uint16_t>(state_->port);
}

std::string LoopbackServer::origin() const {
  return fmt::format("http://{}:{}", kLoopback, state_->port);
}

std::string MakeSecret() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

}  // namespace tracelode
