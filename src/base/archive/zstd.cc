#include "base/archive/zstd.h"

#include <zstd.h>

#include <new>

namespace tracelode {

ZstdStream::ZstdStream()
    : context_(ZSTD_createDCtx(), ZSTD_freeDCtx), output_(ZSTD_DStreamOutSize()) {
  constexpr int kLargestWindowBits = 31;  // As with zstd --long=31.
  if (!context_) throw std::bad_alloc();
  ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, kLargestWindowBits);
}

StreamEnd ZstdStream::Add(Bytes packed, const ByteSink& sink) {
  ZSTD_inBuffer input = {packed.data(), packed.size(), 0};
  while (true) {
    ZSTD_outBuffer output = {output_.data(), output_.size(), 0};
    const size_t wanted = ZSTD_decompressStream(context_.get(), &output, &input);
    if (ZSTD_isError(wanted) != 0) return StreamEnd::kDamaged;
    if (!sink(Bytes(output_).first(output.pos))) return StreamEnd::kStopped;
    if (input.pos < input.size) continue;
    if (wanted == 0) return StreamEnd::kComplete;
    if (output.pos < output.size) return StreamEnd::kCut;
  }
}

StreamEnd ExpandZstd(const ByteSource& source, const ByteSink& sink, Progress& progress) {
  ZstdStream stream;
  StreamEnd end = StreamEnd::kCut;
  std::vector<uint8_t> input(ZSTD_DStreamInSize());
  for (uint64_t offset = 0; offset < source.size(); offset += input.size()) {
    const Bytes piece = source.ReadInto(offset, input);
    progress.Advance(piece.size());
    end = stream.Add(piece, sink);
    if (end == StreamEnd::kDamaged || end == StreamEnd::kStopped) break;
  }
  return end;
}

}  // namespace tracelode
