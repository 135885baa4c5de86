#include "formats/perf/record_order.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "base/containers/search.h"
#include "base/error.h"

namespace tracelode::perf {
namespace {

enum ToolRecord : uint32_t {
  kTracingData = 66,
  kEndOfRound = 68,
  kAuxiliaryTrace = 71,
  kCompressed = 81,
  kCompressedAndAligned = 83,
};

using Block = std::shared_ptr<std::vector<uint8_t>>;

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

// Hands out blocks again once no record lies in them. Fresh memory costs more than reading does.
class BlockPool {
 public:
  const Block& Take() {
    constexpr size_t kBlockSize = size_t{1} << 20;
    for (const Block& block : blocks_) {
      if (block.use_count() == 1) return block;
    }
    return blocks_.emplace_back(std::make_shared<std::vector<uint8_t>>(kBlockSize));
  }

 private:
  std::vector<Block> blocks_;
};

// What follows a record without counting in its size.
uint64_t AttachmentSize(Bytes record) {
  const uint32_t type = LoadOrZero<RecordHeader>(record, 0).type;
  if (type == kTracingData) return LoadOrZero<uint32_t>(record, sizeof(RecordHeader));
  return type == kAuxiliaryTrace ? LoadOrZero<uint64_t>(record, sizeof(RecordHeader)) : 0;
}

}  // namespace

bool ForEachInTimeOrder(const Input& input, PerfHeader& header, Progress& progress,
                        const std::function<void(const OrderedRecord&)>& visit) {
  RoundSorter sorter(visit);
  BlockPool pool;
  uint64_t position = header.data_begin();
  while (position < header.data_end()) {
    const Block block = pool.Take();
    const uint64_t start = position;
    const Bytes bytes =
        SliceOf(input.source->ReadInto(start, *block), 0, header.data_end() - start);
    for (;;) {
      const auto head = LoadOrZero<RecordHeader>(bytes, position - start);
      const Bytes record = SliceOf(bytes, position - start, head.size);
      if (head.size < sizeof(head) || record.size() < head.size) break;
      position += head.size + std::min(AttachmentSize(record), header.data_end());

      if (head.type == kCompressed || head.type == kCompressedAndAligned) {
        throw Error(fmt::format(
            "{} was recorded with -z; expand it with 'perf inject -i FILE -o PLAIN'", input.name));
      }
      if (head.type == kEndOfRound) sorter.EndRound();
      if (head.type >= kFirstToolRecord) {
        header.AddToolRecord(record);
      } else if (const EventLayout* event = header.EventOf(record)) {
        sorter.Add({event->OriginOf(record), event, record}, block);
      }
    }
    if (position == start) break;
    progress.Advance(position - start);
  }
  sorter.PassOn(UINT64_MAX);
  return position == header.data_end();
}

}  // namespace tracelode::perf
