#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/programs/background_program.h"

namespace tracelode::test {

struct HttpReply {
  int status = 0;  // 0 if no server answered.
  std::string body;
  std::map<std::string, std::string> headers;
};

// A command that serves the viewer, from the moment that it has printed its address.
class RunningViewer {
 public:
  // It runs in `folder`, and writes its log there. Throws if it ends without an address.
  RunningViewer(const std::vector<std::string>& command, const std::string& folder);

  int port() const { return port_; }
  const std::string& token() const { return token_; }
  // What follows the '#'.
  const std::string& first_state() const { return first_state_; }

  // The path is sent as it is spelled. Redirects are not followed.
  HttpReply Send(const std::string& path,
                 const std::multimap<std::string, std::string>& headers = {},
                 const std::string& method = "GET") const;
  // A route and its query, under the token.
  HttpReply Try(const std::string& question) const { return Send("/" + token_ + "/" + question); }
  // Throws unless the status is 200.
  std::string Ask(const std::string& question) const;

  // Sends Ctrl-C's signal, and returns the status.
  int Interrupt();

 private:
  BackgroundProgram program_;
  int port_ = 0;
  std::string token_;
  std::string first_state_;
};

}  // namespace tracelode::test
