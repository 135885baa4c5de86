#include "formats/etl/container/buffer_scanner.h"

#include <algorithm>
#include <array>
#include <vector>

#include "formats/etl/records/record.h"

namespace tracelode::etl {
namespace {

constexpr size_t kLookAhead = BufferHeader::kSize + kRecordAlignment;

}  // namespace

bool LooksLikeBuffer(Bytes bytes) {
  constexpr uint16_t kLastType = 7;
  constexpr uint16_t kAllFlags = 0xFF;
  if (bytes.size() < BufferHeader::kSize) return false;
  const BufferHeader header = BufferHeader::Parse(bytes);
  if (!header.HasPossibleSizes() || header.type > kLastType || header.flags > kAllFlags) {
    return false;
  }
  return header.Has(BufferHeader::kCompressed) || bytes.size() < kLookAhead ||
         ClaimedRecordSize(bytes.subspan(BufferHeader::kSize)) != 0;
}

BufferScanner::BufferScanner(const ByteSource& file, const LogfileHeader& session)
    : file_(file),
      nominal_size_(session.buffer_size != 0 ? session.buffer_size : BufferHeader::kLargestBuffer),
      may_be_compressed_(session.buffer_size == 0 || session.IsCompressed()),
      header_(ReadHeader(0)) {}

std::optional<BufferExtent> BufferScanner::Next() {
  if (offset_ >= file_.size()) return std::nullopt;

  // No buffer is larger than the session's, unless compressing made it grow.
  if (header_.HasPossibleSizes() && header_.size <= nominal_size_) {
    const BufferExtent extent = {offset_, header_.size, header_};
    const uint64_t end = offset_ + header_.size;
    const BufferHeader next = ReadHeader(end);
    const bool is_session_size =
        header_.size == nominal_size_ && !header_.Has(BufferHeader::kCompressed);
    if (end == file_.size() || next.HasPossibleSizes() || (is_session_size && end < file_.size())) {
      offset_ = end;
      header_ = next;
      return extent;
    }
  }
  const std::optional<BufferExtent> extent = Recover();
  offset_ = extent ? offset_ + extent->size : file_.size();
  header_ = ReadHeader(offset_);
  return extent;
}

std::optional<BufferExtent> BufferScanner::Recover() {
  if (found_offset_ <= offset_) SearchForNextBuffer();
  const uint64_t gap = found_offset_ - offset_;
  const bool is_last = found_offset_ == file_.size();

  if (header_.HasPossibleSizes()) {
    if (header_.size <= gap) return BufferExtent{offset_, header_.size, header_};
    return BufferExtent{offset_, static_cast<uint32_t>(gap), header_,
                        is_last ? BufferState::kCut : BufferState::kBadHeader};
  }
  // A preallocated file ends in zeros that were never buffers.
  if (is_last && last_nonzero_searched_ < offset_) return std::nullopt;
  const bool is_cut = is_last && gap < BufferHeader::kSize;
  return BufferExtent{offset_, static_cast<uint32_t>(std::min<uint64_t>(gap, nominal_size_)),
                      header_, is_cut ? BufferState::kCut : BufferState::kBadHeader};
}

void BufferScanner::SearchForNextBuffer() {
  constexpr size_t kWindow = size_t{64} << 10;
  std::vector<uint8_t> storage(kWindow + kLookAhead);
  for (uint64_t start = offset_; start < file_.size(); start += kWindow) {
    const Bytes window = file_.ReadInto(start, storage);
    for (size_t i = 0; i < std::min(kWindow, window.size()); ++i) {
      const Bytes candidate = window.subspan(i);
      if (start + i > offset_ && LooksLikeBuffer(candidate) &&
          EndsAtBuffer(start + i, BufferHeader::Parse(candidate))) {
        found_offset_ = start + i;
        return;
      }
      if (window[i] != 0) last_nonzero_searched_ = start + i;
    }
  }
  found_offset_ = file_.size();
}

bool BufferScanner::EndsAtBuffer(uint64_t offset, const BufferHeader& header) const {
  // Text and small numbers pass for a compressed buffer's header, but rarely with sizes that fit
  // each other. At worst XPRESS adds an eighth.
  if (header.filled > nominal_size_) return false;
  if (header.Has(BufferHeader::kCompressed)) {
    if (!may_be_compressed_ || header.size > header.filled + header.filled / 8) return false;
  } else if (header.size == nominal_size_) {
    return true;  // Also if the following buffer is damaged.
  }
  const uint64_t end = offset + header.size;
  if (end + BufferHeader::kSize > file_.size()) return header.size <= nominal_size_;
  return LooksLikeBuffer(file_.Read(end, kLookAhead));
}

BufferHeader BufferScanner::ReadHeader(uint64_t offset) const {
  std::array<uint8_t, BufferHeader::kSize> storage{};
  const Bytes bytes = file_.ReadInto(offset, storage);
  return bytes.size() == storage.size() ? BufferHeader::Parse(bytes) : BufferHeader();
}

}  // namespace tracelode::etl
