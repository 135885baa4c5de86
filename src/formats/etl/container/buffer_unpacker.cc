#include "formats/etl/container/buffer_unpacker.h"

#include <algorithm>

#include "formats/etl/container/xpress.h"

namespace tracelode::etl {
namespace {

std::span<uint8_t> Room(std::vector<uint8_t>& storage, size_t size) {
  if (storage.size() < size) storage.resize(size);
  return std::span(storage).first(size);
}

bool HoldsOnlyRecords(Bytes bytes) {
  RecordWalker walker(bytes, /*end_is_known=*/true);
  while (walker.Next() != nullptr) {
  }
  return !walker.found_damage();
}

// Real buffers shrink about fivefold. The floor lets one of the usual size hold anything.
uint32_t LargestExpansion(const BufferExtent& extent) {
  constexpr uint64_t kLargestRatio = 256;
  constexpr uint64_t kAlwaysAllowed = 64 << 10;
  return static_cast<uint32_t>(std::clamp<uint64_t>(extent.size * kLargestRatio, kAlwaysAllowed,
                                                    BufferHeader::kLargestBuffer));
}

}  // namespace

UnpackedBuffer BufferUnpacker::Unpack(const ByteSource& file, const LogfileHeader& session,
                                      const BufferExtent& extent) {
  const BufferHeader& header = extent.header;
  const bool bad_header = extent.state == BufferState::kBadHeader;
  const bool is_compressed = bad_header ? session.IsCompressed() && extent.offset != 0
                                        : header.Has(BufferHeader::kCompressed);

  const Bytes stored = file.ReadInto(extent.offset, Room(stored_, extent.size));
  const Bytes body = stored.subspan(std::min<size_t>(stored.size(), BufferHeader::kSize));
  if (is_compressed) return Expand(body, extent);
  if (bad_header) return {body, /*end_is_known=*/false, /*is_damaged=*/true};

  const Bytes records = body.first(
      std::min<size_t>(body.size(), header.filled - std::min(header.filled, BufferHeader::kSize)));
  // The records end early if the file is cut, or shrank while it was read.
  const bool end_is_known = records.size() + BufferHeader::kSize == header.filled;
  // A record in place of the filler may be left from an earlier use of the buffer, so it is not
  // read. But the filled size may just as well be too small.
  return {records, end_is_known, ClaimedRecordSize(body.subspan(records.size())) != 0};
}

UnpackedBuffer BufferUnpacker::Expand(Bytes packed, const BufferExtent& extent) {
  const std::span<uint8_t> room = Room(expanded_, LargestExpansion(extent));
  const XpressResult result = ExpandXpress(packed, room);
  const Bytes records = room.first(result.size);

  if (extent.state == BufferState::kCut) return {records, /*end_is_known=*/false};
  if (extent.state == BufferState::kIntact && result.is_complete &&
      result.size + BufferHeader::kSize == extent.header.filled) {
    return {records};
  }
  // One wrong byte spoils all that follows it, and nothing says where it is. Use the output only
  // if it is sound throughout, in which case the header is at fault.
  return {.records = HoldsOnlyRecords(records) ? records : Bytes(), .is_damaged = true};
}

}  // namespace tracelode::etl
