#pragma once

#include <cstdint>
#include <vector>

#include "base/io/byte_source.h"
#include "formats/etl/container/buffer_scanner.h"
#include "formats/etl/container/logfile_header.h"
#include "formats/etl/records/record_walker.h"

namespace tracelode::etl {

struct UnpackedBuffer {
  Bytes records;
  bool end_is_known = true;
  bool is_damaged = false;

  RecordWalker Walk() const { return {records, end_is_known}; }
};

// Reads buffers and expands the compressed ones. A result is valid until the next call.
class BufferUnpacker {
 public:
  UnpackedBuffer Unpack(const ByteSource& file, const LogfileHeader& session,
                        const BufferExtent& extent);

 private:
  UnpackedBuffer Expand(Bytes packed, const BufferExtent& extent);

  std::vector<uint8_t> stored_;
  std::vector<uint8_t> expanded_;
};

}  // namespace tracelode::etl
