#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>

#include "base/containers/column.h"
#include "base/containers/intern_table.h"
#include "trace/model/indexes.h"
#include "trace/model/time.h"

// The tables of heap allocations. .tlode files hold the values of the enums here, so a new one goes
// at the end.
namespace tracelode {

// What a source tells of a heap, which decides the metrics that it can give.
enum class HeapKind : uint8_t {
  kEvents,           // Allocations and frees, each with its time.
  kSnapshots,        // What was live at some moments.
  kAllocationsOnly,  // No frees.
};

enum class HeapSampling : uint8_t {
  kNone,
  kBySize,   // One block in `interval` bytes, with its true size.
  kScaled,   // The same, but the source gives only the bytes that the block stands for.
  kByCount,  // One block in `interval`.
};

// The words that reports and JSON use.
std::string_view NameOf(HeapKind kind);

constexpr std::string_view kMallocHeap = "malloc";
constexpr std::string_view kJavaScriptHeap = "js";
constexpr std::string_view kBlinkHeap = "blink_gc";

// One allocator in one process.
struct Heap {
  ProcessIndex process;
  StringIndex name;
  HeapKind kind = HeapKind::kEvents;
  HeapSampling sampling = HeapSampling::kNone;
  uint64_t interval = 0;
  uint64_t instance = 0;  // Tells heaps of one name apart, such as those of V8's isolates.

  auto Key() const { return std::tie(process, name, instance); }
  bool operator==(const Heap&) const = default;
};

// What many blocks have in common.
struct AllocationSite {
  HeapIndex heap;
  ThreadIndex thread;
  StackIndex stack;    // None if the trace has none.
  uint32_t count = 1;  // More if the source has summed several blocks into each row.
  // Its blocks were live in the part of a trace that was exported, but allocated outside it.
  bool is_outside = false;
  HeapIndex pool_of;  // If there is one, its blocks are carved up by that heap.

  auto Key() const { return std::tie(heap, thread, stack, count); }
  bool operator==(const AllocationSite&) const = default;
};

// It is live from `time` up to `freed_at`. In a heap of snapshots those are the first snapshot with
// it and the first without. The end of a process frees nothing.
struct HeapBlock {
  TimeNs time = 0;
  TimeNs freed_at = kAfterTrace;
  SiteIndex site;
  uint64_t size = 0;
};

// The blocks of each heap are in time order.
struct BlockTable {
  Column<TimeNs> time;
  Column<TimeNs> freed_at;
  Column<SiteIndex> site;
  Column<uint64_t> bytes;

  size_t size() const { return time.size(); }
  HeapBlock operator[](size_t row) const {
    return {time[row], freed_at[row], site[row], bytes[row]};
  }
  void Add(const HeapBlock& block) {
    time.push_back(block.time);
    freed_at.push_back(block.freed_at);
    site.push_back(block.site);
    bytes.push_back(block.size);
  }
  void Set(size_t row, const HeapBlock& block);
  // The columns keep their memory, because fresh pages cost more than filling them does.
  void clear();
};

// Of a block whose allocation the trace does not hold. Its size is unknown.
struct OlderFree {
  TimeNs time = 0;
  SiteIndex site;  // Of the call that freed it.
};

struct HeapSnapshot {
  TimeNs time = 0;
  HeapIndex heap;
};

struct HeapTables {
  InternTable<HeapIndex, Heap> heaps;
  InternTable<SiteIndex, AllocationSite> sites;
  BlockTable blocks;
  Column<OlderFree> older_frees;
  Column<HeapSnapshot> snapshots;

  SiteIndex AsPoolOf(HeapIndex heap, SiteIndex index) {
    AllocationSite site = sites[index];
    site.pool_of = heap;
    return sites.Intern(site);
  }
  void MarkAsPool(size_t row, HeapIndex heap) {
    blocks.site[row] = AsPoolOf(heap, blocks.site[row]);
  }
};

// What one row stands for. Over all the rows that sampling might have chosen, the sums are right.
struct BlockEstimate {
  double bytes = 0;
  double count = 0;
  double variance = 0;  // Of the bytes.
};

BlockEstimate EstimateSampledBlock(const Heap& heap, uint64_t size);

inline BlockEstimate EstimateBlock(const Heap& heap, uint64_t size) {
  if (heap.sampling != HeapSampling::kNone) return EstimateSampledBlock(heap, size);
  return {static_cast<double>(size), 1, 0};
}

// Bounded, since a damaged trace can claim any size.
int64_t RoundEstimate(double amount);

}  // namespace tracelode
