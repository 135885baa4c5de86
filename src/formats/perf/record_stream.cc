#include "formats/perf/record_stream.h"

#include <algorithm>

#include "base/io/inputs.h"
#include "formats/perf/records.h"

namespace tracelode::perf {
namespace {

// Empty unless a whole record begins there.
Bytes RecordAt(Bytes bytes, uint64_t offset) {
  const size_t size = LoadOrZero<RecordHeader>(bytes, offset).size;
  const Bytes record = SliceOf(bytes, offset, size);
  return size >= sizeof(RecordHeader) && record.size() == size ? record : Bytes();
}

// What follows a record without counting in its size.
uint64_t AttachmentSize(Bytes record) {
  const uint32_t type = LoadOrZero<RecordHeader>(record, 0).type;
  if (type == kTracingData) return LoadOrZero<uint32_t>(record, sizeof(RecordHeader));
  return type == kAuxiliaryTrace ? LoadOrZero<uint64_t>(record, sizeof(RecordHeader)) : 0;
}

}  // namespace

// Copies of one stack compress far better than archives do.
RecordStream::RecordStream(SharedSource file, uint64_t begin, uint64_t end)
    : file_(std::move(file)),
      position_(begin),
      end_(end),
      budget_(8 * ExpansionBudget(file_->size())) {}

uint64_t RecordStream::ReadSome(const Visit& visit) {
  if (position_ >= end_ || is_damaged_) return 0;
  const Block block = TakeBlock();
  const uint64_t start = position_;
  const Bytes bytes = SliceOf(file_->ReadInto(start, *block), 0, end_ - start);
  while (!is_damaged_) {
    const Bytes record = RecordAt(bytes, position_ - start);
    if (record.empty()) break;
    position_ += record.size() + std::min(AttachmentSize(record), end_);
    const uint32_t type = LoadOrZero<RecordHeader>(record, 0).type;
    ByteReader body(SliceOf(record, sizeof(RecordHeader)));
    if (type == kCompressed) {
      Expand(body.rest(), visit);
    } else if (type == kCompressedAndAligned) {
      Expand(body.Take(body.U64()), visit);
    } else {
      visit(record, block);
    }
  }
  return position_ - start;
}

const Block& RecordStream::TakeBlock() {
  constexpr uint64_t kBlockSize = uint64_t{1} << 20;
  for (const Block& block : blocks_) {
    if (block.use_count() == 1) return block;
  }
  return blocks_.emplace_back(
      std::make_shared<std::vector<uint8_t>>(std::min(kBlockSize, file_->size())));
}

void RecordStream::Expand(Bytes packed, const Visit& visit) {
  if (!zstd_) zstd_.emplace();
  const StreamEnd end = zstd_->Add(packed, [&](Bytes piece) {
    if (piece.size() > budget_) return false;
    budget_ -= piece.size();
    const Block block = std::make_shared<std::vector<uint8_t>>(std::move(unfinished_));
    block->insert(block->end(), piece.begin(), piece.end());
    size_t offset = 0;
    for (Bytes record; !(record = RecordAt(*block, offset)).empty(); offset += record.size())
      visit(record, block);
    unfinished_.assign(block->begin() + static_cast<ptrdiff_t>(offset), block->end());
    return unfinished_.size() <= UINT16_MAX;
  });
  is_damaged_ = end == StreamEnd::kDamaged || end == StreamEnd::kStopped;
}

}  // namespace tracelode::perf
