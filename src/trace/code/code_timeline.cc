#include "trace/code/code_timeline.h"

#include <algorithm>
#include <iterator>

namespace tracelode {

bool CodeTimeline::Observe(Observation observation, TimeNs time, AddressRange addresses,
                           uint32_t code) {
  if (observation != Observation::kStart) {
    CodeSpan* live = LiveSpanAt(addresses.begin);
    const bool matches = live != nullptr &&
                         (live->code == code || live->addresses == addresses || addresses.empty());
    if (matches && observation == Observation::kEnd) {
      live->lifetime.end = time;
      return true;
    }
    if (live != nullptr && live->code == code) {
      live->last_seen = time;
      return true;
    }
    // The late end of code that has been replaced says nothing about its successor.
    if (observation == Observation::kEnd && HasLiveCode(addresses)) return true;
  }
  if (addresses.empty()) return true;

  const Vacated vacated = Vacate(addresses, time);
  const TimeRange lifetime = {observation == Observation::kStart ? time : vacated.since,
                              observation == Observation::kEnd ? time : kAfterTrace};
  claims_[addresses.begin] = {addresses.end, static_cast<uint32_t>(spans_.size())};
  spans_.push_back({addresses, lifetime, time, code});
  return observation == Observation::kStart || !vacated.had_live_code;
}

CodeSpan* CodeTimeline::LiveSpanAt(uint64_t address) {
  const auto claim = claims_.find(address);
  if (claim == claims_.end()) return nullptr;
  CodeSpan& span = spans_[claim->second.span];
  return span.lifetime.end == kAfterTrace ? &span : nullptr;
}

CodeTimeline::Vacated CodeTimeline::Vacate(AddressRange addresses, TimeNs time) {
  Vacated vacated;
  auto claim = FirstClaimEndingAfter(addresses.begin);
  while (claim != claims_.end() && claim->first < addresses.end) {
    const Claim overlapped = claim->second;
    TimeRange& lifetime = spans_[overlapped.span].lifetime;
    if (lifetime.end == kAfterTrace) {
      lifetime.end = time;
      vacated.had_live_code = true;
    }
    vacated.since = std::max(vacated.since, lifetime.end);

    // What sticks out on either side still tells when those addresses were last in use.
    if (claim->first < addresses.begin) {
      claim->second.end = addresses.begin;
      ++claim;
    } else {
      claim = claims_.erase(claim);
    }
    if (overlapped.end > addresses.end) {
      claim = claims_.emplace_hint(claim, addresses.end, overlapped);
    }
  }
  return vacated;
}

bool CodeTimeline::HasLiveCode(AddressRange addresses) {
  for (auto claim = FirstClaimEndingAfter(addresses.begin);
       claim != claims_.end() && claim->first < addresses.end; ++claim) {
    if (spans_[claim->second.span].lifetime.end == kAfterTrace) return true;
  }
  return false;
}

std::map<uint64_t, CodeTimeline::Claim>::iterator CodeTimeline::FirstClaimEndingAfter(
    uint64_t address) {
  const auto next = claims_.upper_bound(address);
  const bool previous_covers = next != claims_.begin() && std::prev(next)->second.end > address;
  return previous_covers ? std::prev(next) : next;
}

}  // namespace tracelode
