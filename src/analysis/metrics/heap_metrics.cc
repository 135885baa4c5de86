#include "analysis/metrics/heap_metrics.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/memory/heap_peaks.h"
#include "analysis/metrics/profile.h"
#include "base/containers/search.h"
#include "base/text/units.h"

namespace tracelode {
namespace {

enum class Question { kTotal, kLive, kRetained, kPeak };

bool CanAnswer(HeapKind kind, Question question) {
  if (kind == HeapKind::kEvents) return true;
  return (kind == HeapKind::kAllocationsOnly) == (question == Question::kTotal);
}

std::string ExplainLackOfHeaps(const Trace& trace) {
  const std::string note = "The trace has no heap data. 'tracelode record --heap' records it";
  if (trace.recording.source_format() != "etl") return note + ".";
  return note +
         ", and ETW with xperf -start heap -heap -Pids PID -stackwalk HeapAlloc+HeapRealloc.";
}

// Windows has dozens of heaps, and names none.
std::string ListOf(const std::set<std::string_view>& names) {
  constexpr size_t kMostNames = 4;
  if (names.size() > kMostNames) return FormatCountOf(names.size(), "heap");
  return fmt::format("{}", fmt::join(names, ", "));
}

// Weighs the sites of the selected heaps by one question, and says what the answer rests on.
class HeapWeigher {
 public:
  HeapWeigher(const Trace& trace, const Selection& selection, Question question)
      : trace_(trace),
        tables_(trace.heap),
        selection_(selection),
        question_(question),
        is_asked_(tables_.heaps.size()),
        sums_(tables_.sites.size()) {
    for (const HeapIndex heap : tables_.heaps.indexes()) {
      is_asked_[heap] = selection.Includes(heap) && CanAnswer(tables_.heaps[heap].kind, question);
    }
  }

  void Collect(ProfileBuilder& profile) {
    if (tables_.heaps.empty()) return profile.AddNote(ExplainLackOfHeaps(trace_));
    if (question_ == Question::kPeak) peaks_ = FindHeapPeaks(trace_, selection_, is_asked_);
    SumBlocks();
    AddSums(profile);
    NotePools(profile);
    NoteSampling(profile);
    NoteSnapshots(profile);
    NoteUnanswered(profile);
    NoteOlderFrees(profile);
  }

 private:
  // 1 if the block counts, and -1 if it counts against its stack.
  int ShareOf(const HeapBlock& block, const AllocationSite& site, const Heap& heap) const {
    const TimeWindows& windows = selection_.WindowsOf(heap.process);
    const TimeNs end = windows.extent().end;
    const bool is_live = block.time < end && block.freed_at >= end;
    const bool is_new = !site.is_outside && windows.Contains(block.time);
    switch (question_) {
      case Question::kTotal:
        return is_new;
      case Question::kLive:
        return is_live;
      case Question::kRetained:
        // Snapshots do not tell which of two like blocks has gone, but they do tell the growth.
        if (heap.kind == HeapKind::kSnapshots) return is_new - windows.Contains(block.freed_at);
        return is_new && is_live;
      case Question::kPeak:
        break;
    }
    return TimeRange{block.time, block.freed_at}.Contains(peaks_[heap.process]);
  }

  void SumBlocks() {
    for (size_t row = 0; row < tables_.blocks.size(); ++row) {
      const HeapBlock block = tables_.blocks[row];
      const AllocationSite& site = tables_.sites[block.site];
      if (!is_asked_[site.heap] || !selection_.Includes(site.thread)) continue;
      const Heap& heap = tables_.heaps[site.heap];
      const int share = ShareOf(block, site, heap);
      if (share == 0) continue;
      const BlockEstimate estimate = EstimateBlock(heap, block.size);
      if (selection_.IsCarvedUp(site)) {
        pool_bytes_ += share * estimate.bytes;
        pool_owners_.insert(trace_.strings[heap.name]);
        continue;
      }
      BlockEstimate& sum = sums_[block.site];
      sum.bytes += share * estimate.bytes;
      sum.count += share * estimate.count * site.count;
      sum.variance += estimate.variance * site.count;
      if (heap.sampling != HeapSampling::kNone && share > 0) sampled_blocks_ += site.count;
    }
  }

  void AddSums(ProfileBuilder& profile) {
    // One stack can have several sites, whose gains and losses must meet first.
    std::map<std::tuple<HeapIndex, ThreadIndex, StackIndex>, BlockEstimate> stacks;
    for (const SiteIndex index : sums_.indexes()) {
      const BlockEstimate& own = sums_[index];
      if (own.bytes == 0 && own.count == 0) continue;
      const AllocationSite& site = tables_.sites[index];
      BlockEstimate& sum = stacks[{site.heap, site.thread, site.stack}];
      sum = {sum.bytes + own.bytes, sum.count + own.count, sum.variance + own.variance};
    }

    std::map<std::string_view, double> by_name;
    for (const auto& [key, sum] : stacks) {
      const auto [index, thread, stack] = key;
      const Heap& heap = tables_.heaps[index];
      if (heap.kind == HeapKind::kSnapshots && sum.bytes <= 0) {
        shrinkage_ -= sum.bytes;
        continue;
      }
      profile.Add(
          thread, stack,
          {RoundEstimate(sum.bytes), RoundEstimate(std::max(sum.count, 0.0)), sum.variance});
      by_name[trace_.strings[heap.name]] += sum.bytes;
      if (heap.sampling == HeapSampling::kScaled) uncounted_.insert(trace_.strings[heap.name]);
    }
    NoteAllocators({by_name.begin(), by_name.end()}, profile);
  }

  static void NoteAllocators(std::vector<std::pair<std::string_view, double>> totals,
                             ProfileBuilder& profile) {
    constexpr size_t kMostShown = 5;
    if (totals.size() < 2) return;
    SortBy(totals, [](const auto& total) { return -total.second; });
    std::vector<std::string> parts;
    for (const auto& [name, bytes] : std::span(totals).first(std::min(totals.size(), kMostShown))) {
      parts.push_back(fmt::format("{} {}", name, FormatBytes(RoundEstimate(bytes))));
    }
    profile.AddNote(fmt::format("By allocator: {}{}; --allocator selects one.",
                                fmt::join(parts, ", "),
                                totals.size() > kMostShown ? " and more" : ""));
  }

  void NotePools(ProfileBuilder& profile) const {
    if (pool_owners_.empty()) return;
    profile.AddNote(fmt::format(
        "Not counted: {} of {} that other heaps carve their blocks from; --allocator {} shows it.",
        FormatBytes(RoundEstimate(pool_bytes_)), ListOf(pool_owners_), *pool_owners_.begin()));
  }

  void NoteSampling(ProfileBuilder& profile) const {
    const auto is_sampled = [](const Heap& heap) { return heap.sampling != HeapSampling::kNone; };
    if (NamesOf(is_asked_, is_sampled).empty()) return;
    profile.AddNote(fmt::format(
        "Estimated from {}; ± is three standard deviations. A stack with few bytes may be missing.",
        FormatCountOf(sampled_blocks_, "sampled block")));
    if (uncounted_.empty()) return;
    profile.AddNote(fmt::format(
        "For {}, the counts are of sampled blocks only: the source does not give their sizes.",
        ListOf(uncounted_)));
  }

  void NoteSnapshots(ProfileBuilder& profile) const {
    const std::set<std::string_view> names =
        NamesOf(is_asked_, [](const Heap& heap) { return heap.kind == HeapKind::kSnapshots; });
    if (names.empty()) return;
    std::string meaning = "what the last one before the selection's end holds";
    if (question_ == Question::kPeak)
      meaning = "the fullest one, and the true peak may lie between";
    if (question_ == Question::kRetained) {
      meaning = "the growth from the last one before the selection to the last one in it";
    }
    if (shrinkage_ > 0) {
      meaning += fmt::format(". Stacks that shrank, by {} in all, are left out",
                             FormatBytes(RoundEstimate(shrinkage_)));
    }
    const bool has_any = std::any_of(
        tables_.snapshots.begin(), tables_.snapshots.end(), [&](const HeapSnapshot& snapshot) {
          return is_asked_[snapshot.heap] &&
                 selection_.WindowsOf(tables_.heaps[snapshot.heap].process).Contains(snapshot.time);
        });
    profile.AddNote(fmt::format("For {}, the trace has snapshots of live memory, and this is {}.{}",
                                ListOf(names), meaning,
                                has_any ? "" : " None was taken inside the selection."));
  }

  void NoteUnanswered(ProfileBuilder& profile) const {
    Table<HeapIndex, bool> is_left_out(tables_.heaps.size());
    for (const HeapIndex heap : is_left_out.indexes()) {
      is_left_out[heap] = selection_.Includes(heap) && !is_asked_[heap];
    }
    const std::set<std::string_view> names = NamesOf(is_left_out, [](const Heap&) { return true; });
    if (names.empty()) return;
    profile.AddNote(fmt::format(
        "Left out: {}, where the trace has {}.", ListOf(names),
        question_ == Question::kTotal
            ? "only snapshots of live memory. Those cannot give heap-total, but do give heap-live, "
              "heap-retained and heap-peak"
            : "allocations but no frees. Those give only heap-total"));
  }

  void NoteOlderFrees(ProfileBuilder& profile) const {
    const auto count = std::count_if(
        tables_.older_frees.begin(), tables_.older_frees.end(), [&](const OlderFree& older) {
          return selection_.Contains(tables_.sites[older.site], older.time);
        });
    if (count == 0) return;
    profile.AddNote(
        fmt::format("Not counted: {} older than the trace, of unknown size; --metric "
                    "heap-older-frees shows where.",
                    FormatCountOf(count, "free of a block", "frees of blocks")));
  }

  template <typename Test>
  std::set<std::string_view> NamesOf(const Table<HeapIndex, bool>& among, const Test& test) const {
    std::set<std::string_view> names;
    for (const HeapIndex index : among.indexes()) {
      const Heap& heap = tables_.heaps[index];
      if (among[index] && test(heap)) names.insert(trace_.strings[heap.name]);
    }
    return names;
  }

  const Trace& trace_;
  const HeapTables& tables_;
  const Selection& selection_;
  Question question_;
  Table<HeapIndex, bool> is_asked_;
  Table<ProcessIndex, TimeNs> peaks_;
  Table<SiteIndex, BlockEstimate> sums_;
  uint64_t sampled_blocks_ = 0;
  double shrinkage_ = 0;
  double pool_bytes_ = 0;
  std::set<std::string_view> pool_owners_;
  std::set<std::string_view> uncounted_;
};

template <Question kQuestion>
Metric HeapMetric(const char* name, const char* meaning) {
  return {.name = name,
          .meaning = meaning,
          .unit = Unit::kBytes,
          .detail_name = "count",
          .detail_unit = Unit::kBlocks,
          .data = MetricData::kHeaps,
          .filters = {.allocators = true},
          .record_flag = "--heap",
          .is_recorded =
              [](const Trace& trace) {
                return std::any_of(
                    trace.heap.heaps.begin(), trace.heap.heaps.end(),
                    [](const Heap& heap) { return CanAnswer(heap.kind, kQuestion); });
              },
          .collect =
              [](const Trace& trace, const Selection& selection, ProfileBuilder& profile) {
                HeapWeigher(trace, selection, kQuestion).Collect(profile);
              },
          .sums_by_itself = true};
}

void CollectOlderFrees(const Trace& trace, const Selection& selection, ProfileBuilder& profile) {
  if (trace.heap.heaps.empty()) profile.AddNote(ExplainLackOfHeaps(trace));
  for (const OlderFree& older : trace.heap.older_frees) {
    const AllocationSite& site = trace.heap.sites[older.site];
    if (selection.Contains(site, older.time)) profile.Add(site.thread, site.stack, {1});
  }
}

}  // namespace

const Metric kHeapTotalMetric =
    HeapMetric<Question::kTotal>("heap-total", "allocated in the selection, freed or not");
const Metric kHeapLiveMetric =
    HeapMetric<Question::kLive>("heap-live", "not freed at the selection's end");
const Metric kHeapRetainedMetric = HeapMetric<Question::kRetained>(
    "heap-retained", "allocated in the selection and not freed in it");
const Metric kHeapPeakMetric =
    HeapMetric<Question::kPeak>("heap-peak", "live at each process's peak");
const Metric kOlderFreesMetric = {
    .name = "heap-older-frees",
    .meaning = "frees of blocks older than the trace",
    .unit = Unit::kBlocks,
    .data = MetricData::kHeaps,
    .filters = {.allocators = true},
    .record_flag = "--heap",
    .is_recorded = [](const Trace& trace) { return !trace.heap.older_frees.empty(); },
    .collect = CollectOlderFrees};

}  // namespace tracelode
