#pragma once

#include <map>
#include <string_view>

#include "formats/perf/tasks.h"

namespace tracelode::record {

// Finds the tasks that programs speak of, which know only the ids of their own PID namespace.
class InnerIds {
 public:
  explicit InnerIds(perf::Tasks& tasks);

  // Call it while the process lives. Returns the pid that it knows itself by.
  OsId Learn(OsId pid);
  // Our id for a task of the namespace that a learnt process was in.
  OsId OuterId(OsId learnt_pid, OsId inner_id) const;
  // Our scripts in Node call a thread "NAMESPACE.PID.TID". The main thread stands in for one that
  // is unknown. Null if the process is.
  const perf::ThreadState* Find(std::string_view task);

 private:
  perf::Tasks& tasks_;
  uint64_t own_namespace_;
  std::map<std::pair<uint64_t, OsId>, OsId> outer_ids_;  // Ours, by the namespace and its id.
  std::map<OsId, uint64_t> namespaces_;  // Of the learnt processes that are in another.
};

}  // namespace tracelode::record
