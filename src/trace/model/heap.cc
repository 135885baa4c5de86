#include "trace/model/heap.h"

#include <algorithm>
#include <cmath>

namespace tracelode {

std::string_view NameOf(HeapKind kind) {
  if (kind == HeapKind::kEvents) return "events";
  return kind == HeapKind::kSnapshots ? "snapshots" : "allocations";
}

void BlockTable::Set(size_t row, const HeapBlock& block) {
  time[row] = block.time;
  freed_at[row] = block.freed_at;
  site[row] = block.site;
  bytes[row] = block.size;
}

void BlockTable::clear() {
  time.clear();
  freed_at.clear();
  site.clear();
  bytes.clear();
}

BlockEstimate EstimateSampledBlock(const Heap& heap, uint64_t size) {
  const auto bytes = static_cast<double>(size);
  const auto interval = static_cast<double>(std::max<uint64_t>(heap.interval, 1));
  // Whatever its size, such a block is off by about one interval, and stands for an unknown count.
  if (heap.sampling == HeapSampling::kScaled) return {bytes, 1, interval * interval};

  const double chance = heap.sampling == HeapSampling::kByCount
                            ? 1 / interval
                            : -std::expm1(-std::max(bytes, 1.0) / interval);
  const double scaled = bytes / chance;
  return {scaled, 1 / chance, scaled * scaled * (1 - chance)};
}

int64_t RoundEstimate(double amount) {
  constexpr double kLimit = 1e18;
  return std::llround(std::clamp(amount, -kLimit, kLimit));
}

}  // namespace tracelode
