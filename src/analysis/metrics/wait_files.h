#pragma once

#include <string_view>
#include <vector>

#include "trace/model/trace.h"

namespace tracelode {

// Finds the file whose read from a disk explains a wait.
class WaitFiles {
 public:
  explicit WaitFiles(const Trace& trace);

  bool empty() const { return reads_.empty(); }
  // Empty if no read of the wait's own thread explains it, or the file is unknown.
  std::string_view Of(size_t wait_row) const;

 private:
  struct Read {
    TimeRange time;
    StringIndex file;
    bool is_hard_fault = false;
  };

  const Trace& trace_;
  HashMap<ThreadIndex, std::vector<Read>> reads_;  // By their end.
};

}  // namespace tracelode
