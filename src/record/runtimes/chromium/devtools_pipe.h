#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/json/json_value.h"
#include "record/runtimes/chromium/browser_pipe.h"
#include "record/runtimes/launch.h"

namespace tracelode::record {

// Talks Chromium's DevTools protocol over a pipe, which no other program can reach. It never waits.
class DevToolsPipe {
 public:
  // Whether the browser would still do what its command line says.
  static bool SuitsLaunch(const Launch& launch);
  // The same, if a DevToolsRelay shares the pipe that its driver may have.
  static bool SuitsRelay(const Launch& launch);
  explicit DevToolsPipe(Launch& launch);
  explicit DevToolsPipe(std::unique_ptr<BrowserPipe> pipe) : pipe_(std::move(pipe)) {}

  // Gets the result, which is null after an error.
  using Answer = std::function<void(const json::Value&)>;
  struct Event {
    std::string_view name;
    std::string_view session;
    const json::Value& parameters;
  };
  using Listener = std::function<void(const Event&)>;

  // Without a session, it goes to the browser.
  void Call(const std::string& session, std::string_view method, json::Value parameters,
            Answer answer = {});
  void AddListener(Listener listener) { listeners_.push_back(std::move(listener)); }
  // Passes on what has arrived, up to a few megabytes.
  void Serve();
  // To wait on, or -1.
  int descriptor() const { return pipe_->descriptor(); }
  bool is_closed() const { return pipe_->is_closed(); }

 private:
  void Handle(const json::Value& message);

  std::unique_ptr<BrowserPipe> pipe_;
  std::string unsent_;
  std::string received_;
  uint64_t last_id_ = 0;
  std::map<uint64_t, Answer> answers_;
  std::vector<Listener> listeners_;
};

// The JSON in a result of HeapProfiler.getSamplingProfile. Empty if it has none.
std::string SamplingProfileIn(const json::Value& result);

}  // namespace tracelode::record
