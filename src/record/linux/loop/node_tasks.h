#pragma once

#include <map>
#include <string_view>

#include "formats/perf/tasks.h"

namespace tracelode::record {

// Finds the threads that our scripts in Node speak of. They know only the ids of their own PID
// namespace, and call a thread "NAMESPACE.PID.TID".
class NodeTasks {
 public:
  explicit NodeTasks(perf::Tasks& tasks);

  // Call it while the process lives. Returns the pid that it knows itself by.
  OsId Learn(OsId pid);
  // The main thread stands in for one that is unknown. Null if the process is.
  const perf::ThreadState* Find(std::string_view task);

 private:
  perf::Tasks& tasks_;
  uint64_t own_namespace_;
  std::map<std::pair<uint64_t, OsId>, OsId> inner_ids_;  // Ours, by the namespace and its id.
};

}  // namespace tracelode::record
