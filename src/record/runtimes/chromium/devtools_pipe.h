#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "base/json/json_value.h"
#include "record/runtimes/chromium/browser_pipe.h"
#include "record/runtimes/launch.h"

namespace tracelode::record {

// Talks Chromium's DevTools protocol over a pipe, which no other program can reach. It never waits.
class DevToolsPipe {
 public:
  // Whether the browser would still do what its command line says.
  static bool SuitsLaunch(const Launch& launch);
  explicit DevToolsPipe(Launch& launch);

  // Gets the result, which is null after an error.
  using Answer = std::function<void(const json::Value&)>;
  using Listener = std::function<void(std::string_view event, const json::Value& parameters)>;

  // Without a session, it goes to the browser.
  void Call(const std::string& session, std::string_view method, json::Value parameters,
            Answer answer = {});
  void set_listener(Listener listener) { listener_ = std::move(listener); }
  // Passes on all that has arrived.
  void Serve();

 private:
  void Handle(const json::Value& message);

  std::unique_ptr<BrowserPipe> pipe_;
  std::string unsent_;
  std::string received_;
  uint64_t last_id_ = 0;
  std::map<uint64_t, Answer> answers_;
  Listener listener_;
};

}  // namespace tracelode::record
