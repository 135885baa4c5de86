#include "support/programs/http_server.h"

#include <httplib.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

namespace tracelode::test {

struct HttpServer::State {
  httplib::Server server;
  int port = 0;
  std::thread thread;
  std::atomic<bool> is_stopping = false;
  std::mutex mutex;
  std::vector<std::string> requests;

  void Send(const CannedReply& reply, httplib::Response& response) const {
    response.status = reply.status;
    if (!reply.location.empty()) response.set_header("Location", reply.location);
    if (!reply.retry_after.empty()) response.set_header("Retry-After", reply.retry_after);
    if (reply.is_gzip) response.set_header("Content-Encoding", "gzip");
    if (!reply.hangs_up && !reply.stalls) {
      response.set_content(reply.body, reply.type);
      return;
    }
    const auto send_half = [this, reply](httplib::DataSink& sink) {
      sink.write(reply.body.data(), reply.body.size() / 2);
      while (reply.stalls && !is_stopping)
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
      return false;
    };
    if (reply.has_length) {
      response.set_content_provider(
          reply.body.size(), reply.type,
          [=](size_t, size_t, httplib::DataSink& sink) { return send_half(sink); });
    } else {
      response.set_content_provider(
          reply.type, [=](size_t, httplib::DataSink& sink) { return send_half(sink); });
    }
  }
};

HttpServer::HttpServer(Handler handler) : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.server.new_task_queue = [] { return new httplib::ThreadPool(24); };
  state.server.set_pre_routing_handler(
      [&state, handler = std::move(handler)](const httplib::Request& request,
                                             httplib::Response& response) {
        {
          const std::lock_guard lock(state.mutex);
          state.requests.push_back(request.target);
        }
        const CannedReply reply = handler(request.target);
        const bool is_allowed =
            reply.token.empty() || request.get_header_value("X-Token") == reply.token;
        state.Send(is_allowed ? reply : CannedReply{401}, response);
        return httplib::Server::HandlerResponse::Handled;
      });
  state.port = state.server.bind_to_any_port("127.0.0.1");
  state.thread = std::thread([&state] { state.server.listen_after_bind(); });
  while (!state.server.is_running()) std::this_thread::yield();
}

HttpServer::~HttpServer() {
  state_->is_stopping = true;
  state_->server.stop();
  state_->thread.join();
}

std::string HttpServer::url() const {
  return "http://127.0.0.1:" + std::to_string(state_->port);
}

std::vector<std::string> HttpServer::requests() const {
  const std::lock_guard lock(state_->mutex);
  return state_->requests;
}

HttpServer::Handler ServeOnly(const std::string& path, const CannedReply& reply) {
  return [=](const std::string& asked) { return asked == "/" + path ? reply : CannedReply{404}; };
}

}  // namespace tracelode::test
