#include "trace/code/jit_code_log.h"

#include <algorithm>
#include <utility>

namespace tracelode {
namespace {

constexpr uint64_t kBucketBytes = 4096;

template <typename Entries>
auto FirstMadeAfter(Entries& entries, TimeNs time) {
  return std::partition_point(entries.begin(), entries.end(),
                              [&](const auto& entry) { return entry.earliest <= time; });
}

}  // namespace

bool JitCodeLog::Add(JitCode code) {
  // Real code averages a small part of a bucket. This bounds what a lying file can cost.
  constexpr uint64_t kEntriesPerPiece = 16;
  const AddressRange addresses = code.addresses;
  if (addresses.empty()) return true;
  const uint64_t entries = (addresses.end - addresses.begin) / kBucketBytes + 1;
  entry_budget_ += kEntriesPerPiece;
  if (entries > entry_budget_) return false;
  entry_budget_ -= entries;

  JitCode& kept = pieces_.emplace_back(std::move(code));
  for (uint64_t key = addresses.begin / kBucketBytes; key <= (addresses.end - 1) / kBucketBytes;
       ++key) {
    regions_.set(RegionOf(key * kBucketBytes));
    Bucket& bucket = buckets_[key];
    bucket.insert(FirstMadeAfter(bucket, kept.earliest), {addresses, kept.earliest, &kept});
  }
  return true;
}

std::vector<TimeNs> JitCodeLog::TimesOfCodeAt(uint64_t address, TimeRange time) const {
  std::vector<TimeNs> times;
  const auto known = buckets_.find(address / kBucketBytes);
  if (known == buckets_.end()) return times;
  for (const Entry& entry : known->second) {
    if (entry.addresses.Contains(address) && time.Contains(entry.earliest))
      times.push_back(entry.earliest);
  }
  return times;
}

JitCodeLog::Found JitCodeLog::Search(uint64_t address, TimeNs time) {
  const auto known = buckets_.find(address / kBucketBytes);
  if (known == buckets_.end()) return {};
  const Bucket& bucket = known->second;
  auto later = FirstMadeAfter(bucket, time);
  const Found found = FindBefore(bucket, later - bucket.begin(), address, time);
  if (found.code != nullptr || found.is_ambiguous) return found;

  // Nothing was there, so the first code to be reported had been made already. A source without a
  // clock may have kept it in a buffer for any time, along with its successor.
  JitCode* first = nullptr;
  for (; later != bucket.end() && (first == nullptr || later->earliest == first->earliest);
       ++later) {
    const bool is_timed = later->code->earliest == later->code->latest;
    if (is_timed && later->earliest - kLongestDelay > time) break;
    if (!later->addresses.Contains(address)) continue;
    if (later->code->is_exact) break;
    if (first != nullptr && first->name.function != later->code->name.function)
      return {.is_ambiguous = true};
    first = later->code;
  }
  return {first};
}

JitCodeLog::Found JitCodeLog::FindBefore(const Bucket& bucket, size_t count, uint64_t address,
                                         TimeNs time) {
  // What newer code has left free around the address. Older code beyond that is gone.
  AddressRange free = {0, UINT64_MAX};
  JitCode* doubtful = nullptr;
  while (count > 0) {
    const Entry& entry = bucket[--count];
    const AddressRange& range = entry.addresses;
    if (!range.Contains(address)) {
      const bool narrows = range.begin > address ? range.begin < free.end : range.end > free.begin;
      if (!narrows || entry.code->latest > time) continue;
      if (range.begin > address) free.end = range.begin;
      if (range.end <= address) free.begin = range.end;
      continue;
    }
    if (range.begin < free.begin || range.end > free.end) break;
    if (doubtful != nullptr && doubtful->name.function != entry.code->name.function) {
      return {.is_ambiguous = true};
    }
    if (entry.code->latest <= time) return {doubtful != nullptr ? doubtful : entry.code};
    if (doubtful == nullptr) doubtful = entry.code;
  }
  return {doubtful};
}

}  // namespace tracelode
