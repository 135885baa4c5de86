#pragma once

#include <poll.h>

#include <functional>
#include <list>
#include <vector>

#include "record/linux/os/descriptor.h"
#include "record/runtimes/launch.h"
#include "trace/model/trace.h"

namespace tracelode::record {

// Delays a SIGKILL that one of the command's programs sends to another, as chromedriver does to its
// browser. See probe/calls/kill_notice.h.
class KillNotices {
 public:
  explicit KillNotices(Launch& launch);

  void AddPollEntries(std::vector<pollfd>& entries) const;
  // Calls `on_notice` once for each process that is to be killed. The signal is sent as soon as
  // `is_needed` returns false.
  void Serve(const std::function<void(OsId)>& on_notice,
             const std::function<bool(OsId)>& is_needed);

 private:
  struct Notice {
    Descriptor sender;
    OsId pid = kUnknownOsId;  // Until it has arrived.
  };

  Descriptor listener_;
  std::list<Notice> notices_;
};

}  // namespace tracelode::record
