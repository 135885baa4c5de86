#include "trace/jit_code_log.h"

#include <algorithm>
#include <utility>

namespace tracelode {
namespace {

constexpr uint64_t kBucketBytes = 4096;

bool Covers(const AddressRange& range, uint64_t address) {
  return address >= range.begin && address < range.end;
}

template <typename Entries>
auto FirstMadeAfter(Entries& entries, TimeNs time) {
  return std::partition_point(entries.begin(), entries.end(),
                              [&](const auto& entry) { return entry.earliest <= time; });
}

}  // namespace

bool JitCodeLog::Add(JitCode code) {
  constexpr uint64_t kLargestPiece = uint64_t{16} << 20;
  const AddressRange addresses = code.addresses;
  if (addresses.empty()) return true;
  if (addresses.end - addresses.begin > kLargestPiece) return false;

  JitCode& kept = pieces_.emplace_back(std::move(code));
  for (uint64_t key = addresses.begin / kBucketBytes; key <= (addresses.end - 1) / kBucketBytes;
       ++key) {
    regions_.set(RegionOf(key * kBucketBytes));
    Bucket& bucket = buckets_[key];
    bucket.insert(FirstMadeAfter(bucket, kept.earliest), {addresses, kept.earliest, &kept});
  }
  return true;
}

JitCodeLog::Found JitCodeLog::Search(uint64_t address, TimeNs time) {
  const auto known = buckets_.find(address / kBucketBytes);
  if (known == buckets_.end()) return {};
  const Bucket& bucket = known->second;
  auto later = FirstMadeAfter(bucket, time);
  const Found found = FindBefore(bucket, later - bucket.begin(), address, time);
  if (found.code != nullptr || found.is_ambiguous) return found;

  for (; later != bucket.end() && later->earliest - kLongestDelay <= time; ++later) {
    if (Covers(later->addresses, address)) return {later->code};
  }
  return {};
}

JitCodeLog::Found JitCodeLog::FindBefore(const Bucket& bucket, size_t count, uint64_t address,
                                         TimeNs time) {
  // What newer code has left free around the address. Older code beyond that is gone.
  AddressRange free = {0, UINT64_MAX};
  JitCode* doubtful = nullptr;
  while (count > 0) {
    const Entry& entry = bucket[--count];
    const AddressRange& range = entry.addresses;
    if (!Covers(range, address)) {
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
