#pragma once

#include <memory>
#include <vector>

#include "base/archive/inflate.h"

struct ZSTD_DCtx_s;

namespace tracelode {

// Zstandard data that arrives in pieces, of one frame or of several.
class ZstdStream {
 public:
  ZstdStream();

  // Expands all that it can so far. The result is kCut while a frame is unfinished.
  StreamEnd Add(Bytes packed, const ByteSink& sink);

 private:
  std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> context_;
  std::vector<uint8_t> output_;
};

// Progress advances by input bytes.
StreamEnd ExpandZstd(const ByteSource& source, const ByteSink& sink, Progress& progress);

}  // namespace tracelode
