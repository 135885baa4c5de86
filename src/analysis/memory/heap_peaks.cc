#include "analysis/memory/heap_peaks.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <vector>

#include "base/containers/search.h"

namespace tracelode {
namespace {

using BlockRow = Index<struct BlockRowTag>;

// Follows the live bytes through time. It holds only the blocks that are live and will be freed.
class PeakSearch {
 public:
  void Allocate(TimeNs freed_at, int64_t bytes) {
    level_ += static_cast<double>(bytes);
    if (freed_at != kAfterTrace) frees_.emplace(freed_at, bytes);
  }

  void AdvanceTo(TimeNs time) {
    for (; !frees_.empty() && frees_.top().first <= time; frees_.pop()) {
      level_ -= static_cast<double>(frees_.top().second);
    }
  }

  void Consider(TimeNs time) {
    if (level_ <= highest_) return;
    highest_ = level_;
    peak_time_ = time;
  }

  TimeNs peak_time() const { return peak_time_; }

 private:
  using Free = std::pair<TimeNs, int64_t>;

  std::priority_queue<Free, std::vector<Free>, std::greater<>> frees_;
  double level_ = 0;
  double highest_ = -1;
  TimeNs peak_time_ = kBeforeTrace;
};

// A peak is at an allocation, or at the start of a window.
TimeNs PeakOf(const HeapTables& tables, std::span<const BlockRow> rows,
              const TimeWindows& windows) {
  PeakSearch search;
  const auto allocate_before = [&](TimeNs end, bool is_selected) {
    for (; !rows.empty() && tables.blocks.time[rows.front().value()] < end;
         rows = rows.subspan(1)) {
      const HeapBlock block = tables.blocks[rows.front().value()];
      const Heap& heap = tables.heaps[tables.sites[block.site].heap];
      search.AdvanceTo(block.time);
      search.Allocate(block.freed_at, RoundEstimate(EstimateBlock(heap, block.size).bytes));
      if (is_selected) search.Consider(block.time);
    }
  };
  for (const TimeRange& window : windows.ranges()) {
    allocate_before(window.begin, /*is_selected=*/false);
    search.AdvanceTo(window.begin);
    search.Consider(window.begin);
    allocate_before(window.end, /*is_selected=*/true);
  }
  return search.peak_time();
}

}  // namespace

Table<ProcessIndex, TimeNs> FindHeapPeaks(const Trace& trace, const Selection& selection,
                                          const Table<HeapIndex, bool>& heaps) {
  const HeapTables& tables = trace.heap;
  Table<ProcessIndex, Column<BlockRow>> rows(trace.processes.size());
  for (size_t row = 0; row < tables.blocks.size(); ++row) {
    const AllocationSite& site = tables.sites[tables.blocks.site[row]];
    if (!heaps[site.heap] || selection.IsCarvedUp(site)) continue;
    rows[tables.heaps[site.heap].process].push_back(BlockRow::After(row));
  }

  Table<ProcessIndex, TimeNs> peaks;
  for (const ProcessIndex process : rows.indexes()) {
    Column<BlockRow>& own = rows[process];
    SortBy(own, [&](BlockRow row) { return tables.blocks.time[row.value()]; });
    peaks.Add(PeakOf(tables, own, selection.WindowsOf(process)));
  }
  return peaks;
}

}  // namespace tracelode
