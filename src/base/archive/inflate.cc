#include "base/archive/inflate.h"

#define ZLIB_CONST
#include <zlib.h>

#include <new>
#include <vector>

#include "base/io/file_type.h"

namespace tracelode {
namespace {

constexpr size_t kInputChunk = size_t{32} << 10;
constexpr size_t kOutputChunk = size_t{128} << 10;

class ZlibStream {
 public:
  explicit ZlibStream(DeflateWrapper wrapper) {
    // zlib chooses the wrapper by how the window size is written.
    const int window_bits = wrapper == DeflateWrapper::kGzip ? MAX_WBITS + 16 : -MAX_WBITS;
    if (inflateInit2(&stream_, window_bits) != Z_OK) throw std::bad_alloc();
  }
  ZlibStream(const ZlibStream&) = delete;
  ZlibStream& operator=(const ZlibStream&) = delete;
  ~ZlibStream() { inflateEnd(&stream_); }

  z_stream& get() { return stream_; }

 private:
  z_stream stream_{};
};

void SetBuffers(z_stream& stream, Bytes input, std::span<uint8_t> output) {
  stream.next_in = input.data();
  stream.avail_in = static_cast<uInt>(input.size());
  stream.next_out = output.data();
  stream.avail_out = static_cast<uInt>(output.size());
}

}  // namespace

InflateResult Inflate(const ByteSource& source, DeflateWrapper wrapper, const ByteSink& sink,
                      Progress& progress) {
  ZlibStream owner(wrapper);
  z_stream& stream = owner.get();
  std::vector<uint8_t> input(kInputChunk);
  std::vector<uint8_t> output(kOutputChunk);
  uint64_t read = 0;

  while (true) {
    if (stream.avail_in == 0) {
      const Bytes chunk = source.ReadInto(read, input);
      stream.next_in = chunk.data();
      stream.avail_in = static_cast<uInt>(chunk.size());
      read += chunk.size();
      progress.Advance(chunk.size());
    }
    stream.next_out = output.data();
    stream.avail_out = static_cast<uInt>(output.size());
    const int status = inflate(&stream, Z_NO_FLUSH);
    const uint64_t used = read - stream.avail_in;

    if (!sink(Bytes(output).first(output.size() - stream.avail_out))) {
      return {StreamEnd::kStopped, used};
    }
    if (status == Z_BUF_ERROR) return {StreamEnd::kCut, used};
    if (status == Z_STREAM_END) {
      const bool more = wrapper == DeflateWrapper::kGzip && IsGzip(source.Read(used, 3));
      if (!more) return {StreamEnd::kComplete, used};
      inflateReset(&stream);
    } else if (status != Z_OK) {
      return {StreamEnd::kDamaged, used};
    }
  }
}

std::vector<uint8_t> Deflate(Bytes bytes, DeflateEffort effort) {
  const int level = effort == DeflateEffort::kLow ? Z_BEST_SPEED : Z_DEFAULT_COMPRESSION;
  constexpr int kMemoryLevel = 8;
  std::vector<uint8_t> deflated(compressBound(static_cast<uLong>(bytes.size())));
  z_stream stream{};
  if (deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, kMemoryLevel, Z_DEFAULT_STRATEGY) !=
      Z_OK) {
    throw std::bad_alloc();
  }
  SetBuffers(stream, bytes, deflated);
  deflate(&stream, Z_FINISH);  // It cannot fail with this much room.
  deflated.resize(stream.total_out);
  deflateEnd(&stream);
  return deflated;
}

bool InflateExactly(Bytes deflated, std::span<uint8_t> out) {
  ZlibStream owner(DeflateWrapper::kNone);
  SetBuffers(owner.get(), deflated, out);
  return inflate(&owner.get(), Z_FINISH) == Z_STREAM_END && owner.get().avail_out == 0;
}

uint32_t ExtendCrc32(uint32_t crc, Bytes bytes) {
  // zlib takes a null pointer as a request for the initial value.
  if (bytes.empty()) return crc;
  return static_cast<uint32_t>(crc32_z(crc, bytes.data(), bytes.size()));
}

}  // namespace tracelode
