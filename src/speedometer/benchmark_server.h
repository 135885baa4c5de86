#pragma once

#include <chrono>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "serve/loopback_server.h"
#include "speedometer/cycle_result.h"
#include "speedometer/settings.h"

namespace tracelode::speedometer {

struct PageState {
  std::chrono::steady_clock::time_point last_heard;
  bool is_loaded = false;
  uint64_t iterations = 0;
  bool has_results = false;
  std::string failure;
  bool is_refused = false;  // Another cycle would fail in the same way.
};

// Serves a Speedometer checkout with driver.js added to its page, and takes that script's messages.
class BenchmarkServer {
 public:
  // It takes another port if that one is in use. Throws an Error if the folder has no page.
  BenchmarkServer(const RunPlan& plan, uint16_t preferred_port);

  uint16_t port() const { return server_->port(); }

  // Returns the URL to open. From now on, an earlier cycle's page is not heard.
  std::string BeginCycle(const Settings& settings);
  PageState state() const;
  std::pair<CycleResult, std::vector<PageMeasure>> TakeResults();

 private:
  WebReply Reply(const WebRequest& request);
  WebReply ServeFile(std::string_view path) const;
  WebReply Hear(const WebRequest& request);

  std::filesystem::path folder_;
  TimeNs settling_;
  mutable std::mutex mutex_;
  std::string cycle_secret_;
  PageState state_;
  CycleResult result_;
  std::vector<PageMeasure> measures_;
  std::optional<LoopbackServer> server_;  // Last, so that it stops first.
};

}  // namespace tracelode::speedometer
