#pragma once

#include <functional>
#include <list>
#include <map>
#include <span>
#include <string>

#include "record/runtimes/chromium/devtools_pipe.h"

namespace tracelode::record {

// Stops a page or worker inside each performance.mark that is to get a heap snapshot. If it ran on,
// the snapshot would hold what it leaks after the mark. Only the debugger can stop it in a task.
class MarkStops {
 public:
  struct Stop {
    std::string session;
    std::string isolate;
    std::string mark;
    TimeNs time = 0;
    bool has_snapshot_begun = false;
  };

  // It must outlive the pipe's last Serve(). A ChromiumJsHeap, made after it, attaches to the
  // pages and lets them start.
  MarkStops(DevToolsPipe& pipe, std::span<const std::string> globs, std::function<TimeNs()> now);

  // Calls `is_done` for each stopped thread, and lets those go on for which it returns true.
  void ResumeIf(const std::function<bool(Stop&)>& is_done);
  bool empty() const { return stops_.empty(); }

 private:
  void OnAttached(const std::string& session, const json::Value& target);
  void OnPaused(const std::string& session, const json::Value& frame);
  void Identify(const Stop& stop);
  void Resume(const std::string& session);

  DevToolsPipe& pipe_;
  std::string script_;
  std::function<TimeNs()> now_;
  std::map<std::string, std::string> targets_;  // By the one session that watches each.
  std::list<Stop> stops_;
};

}  // namespace tracelode::record
