#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/containers/hash.h"
#include "formats/perf/perf_header.h"
#include "formats/perf/record_stream.h"

namespace tracelode::perf {

// With --call-graph fp,defer, a sample in the kernel has a cookie in place of its user chain. The
// chain follows in a record of its own when the thread leaves the kernel, which can be much later.
class DeferredChains {
 public:
  // Collects the chains in these, which hold the records of `recording`.
  DeferredChains(const Input& recording, std::span<RecordStream> streams);

  // A sample's record with its user chain in place. Null if it has no cookie, or one without a
  // chain.
  Block Complete(Bytes record, const EventLayout& layout) const;

 private:
  HashMap<std::pair<OsId, uint64_t>, std::vector<uint8_t>> chains_;  // By tid and cookie.
};

}  // namespace tracelode::perf
