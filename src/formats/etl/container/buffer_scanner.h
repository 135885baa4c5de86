#pragma once

#include <cstdint>
#include <optional>

#include "base/io/byte_source.h"
#include "formats/etl/container/buffer_header.h"
#include "formats/etl/container/logfile_header.h"

namespace tracelode::etl {

enum class BufferState : uint8_t {
  kIntact,
  kCut,        // The file ends inside it.
  kBadHeader,  // Its extent was found from its neighbours; no header field can be relied on.
};

struct BufferExtent {
  uint64_t offset = 0;
  uint32_t size = 0;  // What the file holds of it.
  BufferHeader header;
  BufferState state = BufferState::kIntact;
};

// Finds the buffers of a file, reading only their headers. A buffer's size is believed if another
// buffer starts where it ends; otherwise the file is searched for the next one.
class BufferScanner {
 public:
  // `session` is default-made if the file's own header is not known.
  BufferScanner(const ByteSource& file, const LogfileHeader& session);

  std::optional<BufferExtent> Next();

 private:
  BufferHeader ReadHeader(uint64_t offset) const;
  bool EndsAtBuffer(uint64_t offset, const BufferHeader& header) const;
  std::optional<BufferExtent> Recover();
  void SearchForNextBuffer();

  const ByteSource& file_;
  uint32_t nominal_size_;
  bool may_be_compressed_;
  uint64_t offset_ = 0;
  BufferHeader header_;  // The one at offset_.

  // The result of the last search: a buffer's offset, or the file's size.
  uint64_t found_offset_ = 0;
  uint64_t last_nonzero_searched_ = 0;
};

// Whether `bytes` start with a buffer header and, as far as they reach, with a record. This is
// strict enough to search arbitrary data with.
bool LooksLikeBuffer(Bytes bytes);

}  // namespace tracelode::etl
