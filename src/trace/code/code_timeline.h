#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "trace/model/code.h"
#include "trace/model/time.h"
#include "trace/trackers/observation.h"

namespace tracelode {

// One piece of code at one place for a while.
struct CodeSpan {
  AddressRange addresses;
  TimeRange lifetime;
  TimeNs last_seen = 0;
  uint32_t code = 0;  // Means something to the timeline's owner only.
};

// Works out the lifetimes of the code in one address space, from events in time order. No two
// spans overlap in both address and time.
class CodeTimeline {
 public:
  // - A start ends all code that it overlaps, because some engines never report an unload.
  // - Code that is present or ends without a start has been there since its addresses were last
  //   known to hold something else.
  //
  // Returns false if present code contradicts live code. Some events were missed then, and the
  // live code keeps the time up to now.
  bool Observe(Observation observation, TimeNs time, AddressRange addresses, uint32_t code);

  // The live span that begins at `address`, until the next Observe().
  CodeSpan* LiveSpanAt(uint64_t address);

  const std::vector<CodeSpan>& spans() const { return spans_; }

 private:
  // Addresses and the span that held them last, whether live or not.
  struct Claim {
    uint64_t end = 0;
    uint32_t span = 0;
  };

  struct Vacated {
    TimeNs since = kBeforeTrace;
    bool had_live_code = false;
  };

  Vacated Vacate(AddressRange addresses, TimeNs time);
  bool HasLiveCode(AddressRange addresses);
  std::map<uint64_t, Claim>::iterator FirstClaimEndingAfter(uint64_t address);

  std::vector<CodeSpan> spans_;
  std::map<uint64_t, Claim> claims_;  // Disjoint, by first address.
};

}  // namespace tracelode
