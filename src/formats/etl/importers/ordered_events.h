#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "base/containers/hash.h"
#include "formats/etl/container/decode_files.h"
#include "formats/etl/importers/run_merger.h"
#include "formats/etl/importers/stack_joiner.h"

namespace tracelode::etl {

// Yields the events of all CPUs and files in time order, each once and with its stack parts.
class OrderedEvents {
 public:
  // Takes the events out of `decoded`.
  OrderedEvents(DecodedFiles& decoded, StackJoiner& joiner);

  // Replaces `block` with the next few thousand, or with none at the end.
  void Fill(std::vector<CpuEvent>& block);

  uint64_t duplicates() const { return duplicates_; }

 private:
  struct LastSwitch {
    TimeNs time = kBeforeTrace;
    uint64_t old_tid = kNoId;
    uint32_t new_tid = kNoId;
  };

  bool IsInEarlierFile(const CpuEvent& event);
  bool TrackRunningThread(CpuEvent& event);

  RunMerger<CpuEvent> merger_;
  // The memory of each buffer, by the time of its last event.
  std::multimap<TimeNs, std::shared_ptr<const void>> owners_;
  StackJoiner& joiner_;
  bool has_several_files_;
  TimeNs current_time_ = kBeforeTrace;
  HashMap<std::tuple<uint16_t, CpuEvent::Kind, uint64_t>, uint16_t> files_now_;
  std::vector<LastSwitch> last_switches_;  // By CPU.
  uint64_t duplicates_ = 0;
};

}  // namespace tracelode::etl
