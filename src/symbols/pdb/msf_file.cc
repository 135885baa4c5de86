#include "symbols/pdb/msf_file.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/error.h"

namespace tracelode::pdb {
namespace {

using std::string_view_literals::operator""sv;

constexpr std::string_view kMsfMagic = "Microsoft C/C++ MSF 7.00\r\n\032DS\0\0\0"sv;

class PagedBytes : public ByteSource {
 public:
  PagedBytes(SharedSource file, uint32_t page_size, std::vector<uint32_t> pages, uint64_t size)
      : file_(std::move(file)),
        page_size_(page_size),
        pages_(std::move(pages)),
        // A lying directory can list one page many times.
        size_(std::min({size, pages_.size() * page_size_, file_->size()})) {}

  uint64_t size() const override { return size_; }

 private:
  size_t ReadRange(uint64_t offset, std::span<uint8_t> out) const override {
    size_t done = 0;
    while (done < out.size()) {
      // Pages that follow one another in the file are one read.
      const size_t first = (offset + done) / page_size_;
      const uint64_t skipped = (offset + done) % page_size_;
      size_t count = 1;
      while (count * page_size_ - skipped < out.size() - done &&
             pages_[first + count] == pages_[first] + count) {
        ++count;
      }
      const size_t wanted = std::min<uint64_t>(count * page_size_ - skipped, out.size() - done);
      const size_t read =
          file_->ReadInto(pages_[first] * page_size_ + skipped, out.subspan(done, wanted)).size();
      done += read;
      if (read < wanted) break;
    }
    return done;
  }

  SharedSource file_;
  uint64_t page_size_;  // Wide, because files pass 4 GB.
  std::vector<uint32_t> pages_;
  uint64_t size_;
};

}  // namespace

bool MsfFile::StartsLike(Bytes head) {
  return AsText(head).starts_with(kMsfMagic);
}

MsfFile::MsfFile(SharedSource file) : file_(std::move(file)) {
  constexpr size_t kFixedHeaderSize = 52;
  const std::vector<uint8_t> header = file_->Read(0, kFixedHeaderSize);
  page_size_ = LoadOrZero<uint32_t>(header, 32);
  const uint64_t page_count = LoadOrZero<uint32_t>(header, 40);
  const auto directory_size = LoadOrZero<uint32_t>(header, 44);
  if (header.size() < kFixedHeaderSize || page_count * page_size_ > file_->size()) {
    throw Error("is cut short");
  }
  if (page_size_ < 512 || !std::has_single_bit(page_size_)) throw Error("is damaged");

  // The header lists the pages that list the directory's pages.
  const uint64_t list_size = PagesFor(directory_size) * 4;
  const SharedSource list =
      Gather(file_->Read(kFixedHeaderSize, PagesFor(list_size) * 4), list_size);
  directory_ = Gather(list->Read(0, list_size), directory_size);

  const uint64_t stream_count = LoadOrZero<uint32_t>(directory_->Read(0, 4), 0);
  const std::vector<uint8_t> sizes = directory_->Read(4, stream_count * 4);
  uint64_t pages_offset = 4 + stream_count * 4;
  for (ByteReader reader(sizes); !reader.empty();) {
    uint32_t size = reader.U32();
    if (size == UINT32_MAX) size = 0;  // A deleted stream.
    streams_.push_back({size, pages_offset});
    pages_offset += PagesFor(size) * 4;
  }
  if (streams_.empty() || pages_offset > directory_->size()) throw Error("is damaged");
}

SharedSource MsfFile::Stream(uint32_t number) const {
  constexpr uint32_t kNoStream = 0xFFFF;
  if (number >= streams_.size() || number == kNoStream) return MemorySource({});
  const StreamEntry& stream = streams_[number];
  return Gather(directory_->Read(stream.pages_offset, PagesFor(stream.size) * 4), stream.size);
}

SharedSource MsfFile::Gather(Bytes page_numbers, uint64_t size) const {
  std::vector<uint32_t> pages;
  for (ByteReader reader(page_numbers); reader.remaining() >= 4;) pages.push_back(reader.U32());
  return std::make_shared<PagedBytes>(file_, page_size_, std::move(pages), size);
}

}  // namespace tracelode::pdb
