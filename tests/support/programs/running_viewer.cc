#include "support/programs/running_viewer.h"

#include <httplib.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <regex>
#include <sstream>
#include <stdexcept>

namespace tracelode::test {
namespace {

std::string FreshLogIn(const std::string& folder) {
  std::filesystem::remove(folder + "/viewer.log");
  return folder + "/viewer.log";
}

}  // namespace

RunningViewer::RunningViewer(const std::vector<std::string>& command, const std::string& folder)
    : program_(command, folder, FreshLogIn(folder), RunAs::kThisUser) {
  const std::regex address(R"(http://127\.0\.0\.1:(\d+)/(\w+)/#?(.*)\n)");
  std::string log;
  std::smatch parts;
  Eventually([&] {
    const bool has_ended = program_.HasEnded();
    log = (std::ostringstream() << std::ifstream(folder + "/viewer.log").rdbuf()).str();
    return std::regex_search(log, parts, address) || has_ended;
  });
  if (parts.empty()) throw std::runtime_error("the viewer gave no address: " + log);
  port_ = std::stoi(parts[1]);
  token_ = parts[2];
  first_state_ = parts[3];
}

HttpReply RunningViewer::Send(const std::string& path,
                              const std::multimap<std::string, std::string>& headers,
                              const std::string& method) const {
  httplib::Client client("127.0.0.1", port_);
  client.set_url_encode(false);
  client.set_read_timeout(120);
  httplib::Request request;
  request.method = method;
  request.path = path;
  request.headers.insert(headers.begin(), headers.end());
  const httplib::Result result = client.send(request);
  if (!result) return {};
  return {result->status, result->body, {result->headers.begin(), result->headers.end()}};
}

std::string RunningViewer::Ask(const std::string& question) const {
  HttpReply reply = Try(question);
  if (reply.status != 200) throw std::runtime_error(question + " was refused: " + reply.body);
  return std::move(reply.body);
}

int RunningViewer::Interrupt() {
  kill(program_.pid(), SIGINT);
  return program_.Wait();
}

}  // namespace tracelode::test
