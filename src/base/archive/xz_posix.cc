#include "base/archive/xz.h"

#include <lzma.h>

#include <memory>

#include "base/error.h"

namespace tracelode {

bool CanExpandXz() {
  return true;
}

SharedSource ExpandXz(Bytes packed) {
  constexpr uint64_t kMostBytes = uint64_t{1} << 30;
  lzma_stream stream = LZMA_STREAM_INIT;
  const std::unique_ptr<lzma_stream, decltype(&lzma_end)> owner(&stream, lzma_end);
  lzma_ret result = lzma_stream_decoder(&stream, kMostBytes, 0);
  stream.next_in = packed.data();
  stream.avail_in = packed.size();
  Spool spool;
  std::vector<uint8_t> buffer(size_t{64} << 10);
  while (result == LZMA_OK && stream.total_out <= kMostBytes) {
    stream.next_out = buffer.data();
    stream.avail_out = buffer.size();
    result = lzma_code(&stream, LZMA_FINISH);
    spool.Append(Bytes(buffer).first(buffer.size() - stream.avail_out));
  }
  if (result != LZMA_STREAM_END) throw Error("has xz data that is damaged or too large");
  return spool.Finish();
}

}  // namespace tracelode
