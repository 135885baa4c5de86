#include "formats/perf/record_order.h"

#include <algorithm>
#include <map>
#include <memory>
#include <vector>

#include "base/containers/search.h"
#include "formats/perf/deferred_chains.h"

namespace tracelode::perf {
namespace {

// perf empties each CPU's buffer once a round, so no record is older than the round before last.
class RoundSorter {
 public:
  explicit RoundSorter(const std::function<void(const OrderedRecord&)>& visit) : visit_(visit) {}

  void Add(const OrderedRecord& record, const Block& block) {
    // For a file that marks no rounds.
    constexpr size_t kMostBytes = size_t{512} << 20;
    waiting_.push_back({record, block});
    latest_ = std::max(latest_, record.origin.time);
    round_bytes_ += record.bytes.size() + sizeof(Waiting);
    if (round_bytes_ > kMostBytes) EndRound();
  }

  void EndRound() {
    PassOn(std::exchange(settled_, latest_));
    round_bytes_ = 0;
  }

  void PassOn(uint64_t time) {
    SortBy(waiting_, [](const Waiting& entry) { return entry.record.origin.time; });
    auto entry = waiting_.begin();
    for (; entry != waiting_.end() && entry->record.origin.time <= time; ++entry) {
      visit_(entry->record);
    }
    waiting_.erase(waiting_.begin(), entry);
  }

 private:
  struct Waiting {
    OrderedRecord record;
    Block block;
  };

  const std::function<void(const OrderedRecord&)>& visit_;
  std::vector<Waiting> waiting_;
  uint64_t settled_ = 0;
  uint64_t latest_ = 0;
  size_t round_bytes_ = 0;
};

std::vector<RecordStream> StreamsOf(const Input& input, std::span<const Input> parts,
                                    const PerfHeader& header) {
  std::vector<RecordStream> streams;
  streams.emplace_back(input.source, header.data_begin(), header.data_end());
  for (const Input& part : parts) streams.emplace_back(part.source, 0, part.source->size());
  return streams;
}

}  // namespace

bool ForEachInTimeOrder(const Input& input, std::span<const Input> parts, PerfHeader& header,
                        Progress& progress, ProblemList& problems,
                        const std::function<void(const OrderedRecord&)>& visit) {
  RoundSorter sorter(visit);
  std::optional<DeferredChains> deferred;
  uint64_t latest = 0;
  const auto take = [&](Bytes record, const Block& block) {
    const uint32_t type = LoadOrZero<RecordHeader>(record, 0).type;
    if (type == kEndOfRound && parts.empty()) sorter.EndRound();
    if (type == kAuxiliaryTrace) problems.Add(kUnreadData, 1, "a hardware trace, such as Intel PT");
    if (type == kCounterTotals) problems.Add(kUnreadData, 1, "the totals of perf stat");
    if (type >= kFirstToolRecord) return header.AddToolRecord(record);
    const EventLayout* event = header.EventOf(record);
    if (event == nullptr) return;
    const RecordOrigin origin = event->OriginOf(record);
    latest = std::max(latest, origin.time);
    if (type == kSample && event->has_plain_branches())
      problems.Add(kUnreadData, 1, "branch records");
    if (type == kSample && event->defers_chains()) {
      if (!deferred) {
        std::vector<RecordStream> again = StreamsOf(input, parts, header);
        deferred.emplace(input, again);
      }
      if (const Block whole = deferred->Complete(record, *event))
        return sorter.Add({origin, event, *whole}, whole);
    }
    sorter.Add({origin, event, record}, block);
  };

  // The stream that is furthest behind goes on, so that their records wait for the shortest time.
  std::vector<RecordStream> streams = StreamsOf(input, parts, header);
  std::multimap<uint64_t, RecordStream*> by_time;
  for (RecordStream& stream : streams) by_time.emplace(0, &stream);
  while (!by_time.empty()) {
    const auto [time, stream] = *by_time.begin();
    by_time.erase(by_time.begin());
    latest = time;
    const uint64_t read = stream->ReadSome(take);
    progress.Advance(read);
    if (read > 0) by_time.emplace(latest, stream);
  }
  sorter.PassOn(UINT64_MAX);
  return std::all_of(streams.begin(), streams.end(), std::mem_fn(&RecordStream::is_whole));
}

}  // namespace tracelode::perf
