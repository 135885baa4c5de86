#include "base/archive/xz.h"

#include <lzma.h>

#include <memory>
#include <vector>

namespace tracelode {

StreamEnd ExpandXz(const ByteSource& source, const ByteSink& sink, Progress& progress) {
  constexpr uint64_t kMostMemory = uint64_t{1} << 30;
  lzma_stream stream = LZMA_STREAM_INIT;
  const std::unique_ptr<lzma_stream, decltype(&lzma_end)> owner(&stream, lzma_end);
  lzma_ret result = lzma_stream_decoder(&stream, kMostMemory, LZMA_CONCATENATED);
  std::vector<uint8_t> input(size_t{32} << 10);
  std::vector<uint8_t> output(size_t{128} << 10);
  while (result == LZMA_OK) {
    if (stream.avail_in == 0) {
      stream.next_in = input.data();
      stream.avail_in = source.ReadInto(stream.total_in, input).size();
      progress.Advance(stream.avail_in);
    }
    stream.next_out = output.data();
    stream.avail_out = output.size();
    result = lzma_code(&stream, stream.avail_in == 0 ? LZMA_FINISH : LZMA_RUN);
    if (!sink(Bytes(output).first(output.size() - stream.avail_out))) return StreamEnd::kStopped;
  }
  if (result == LZMA_STREAM_END) return StreamEnd::kComplete;
  return result == LZMA_BUF_ERROR ? StreamEnd::kCut : StreamEnd::kDamaged;
}

}  // namespace tracelode
