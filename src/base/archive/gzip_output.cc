#include "base/archive/gzip_output.h"

#define ZLIB_CONST
#include <zlib.h>

#include <new>

namespace tracelode {

GzipOutput::GzipOutput(Output& out)
    : out_(out), stream_(std::make_unique<z_stream>()), buffer_(size_t{64} << 10, '\0') {
  constexpr int kGzipWindow = MAX_WBITS + 16;
  constexpr int kMemoryLevel = 8;
  constexpr int kLevel = 3;  // The usual 6 would be most of an export's time.
  if (deflateInit2(stream_.get(), kLevel, Z_DEFLATED, kGzipWindow, kMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
}

GzipOutput::~GzipOutput() {
  deflateEnd(stream_.get());
}

void GzipOutput::Write(std::string_view text) {
  constexpr size_t kLargestPiece = size_t{1} << 30;  // zlib counts in 32 bits.
  for (size_t done = 0; done < text.size(); done += kLargestPiece) {
    Compress(text.substr(done, kLargestPiece), Z_NO_FLUSH);
  }
}

void GzipOutput::Finish() {
  Compress({}, Z_FINISH);
}

void GzipOutput::Compress(std::string_view text, int flush) {
  stream_->next_in = reinterpret_cast<const Bytef*>(text.data());
  stream_->avail_in = static_cast<uInt>(text.size());
  do {
    stream_->next_out = reinterpret_cast<Bytef*>(buffer_.data());
    stream_->avail_out = static_cast<uInt>(buffer_.size());
    deflate(stream_.get(), flush);
    out_.Write(std::string_view(buffer_).substr(0, buffer_.size() - stream_->avail_out));
  } while (stream_->avail_out == 0);
}

}  // namespace tracelode
