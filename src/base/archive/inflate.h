#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "base/io/byte_reader.h"
#include "base/io/byte_source.h"
#include "base/io/progress.h"

namespace tracelode {

enum class DeflateWrapper { kNone, kGzip };

enum class StreamEnd {
  kComplete,
  kCut,      // The input ran out.
  kDamaged,  // Invalid data, or a wrong checksum.
  kStopped,  // The sink wanted no more.
};

// Receives output in pieces, and returns whether it wants more.
using ByteSink = std::function<bool(Bytes)>;

struct InflateResult {
  StreamEnd end = StreamEnd::kComplete;
  uint64_t input_used = 0;
};

// Expands the deflate data at the start of `source`. Joined gzip files are one stream.
// Progress advances by input bytes.
InflateResult Inflate(const ByteSource& source, DeflateWrapper wrapper, const ByteSink& sink,
                      Progress& progress);

enum class DeflateEffort { kUsual, kLow };

// Raw deflate data, with no wrapper.
std::vector<uint8_t> Deflate(Bytes bytes, DeflateEffort effort = DeflateEffort::kUsual);

// Whether raw deflate data expands to exactly the size of `out`.
bool InflateExactly(Bytes deflated, std::span<uint8_t> out);

uint32_t ExtendCrc32(uint32_t crc, Bytes bytes);

}  // namespace tracelode
