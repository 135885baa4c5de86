#include "base/io/byte_source.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <mutex>
#include <utility>

#include "base/containers/hash.h"
#include "base/error.h"
#include "base/text/paths.h"

namespace tracelode {
namespace {

uint64_t Available(uint64_t size, uint64_t offset, uint64_t wanted) {
  return offset >= size ? 0 : std::min(wanted, size - offset);
}

class FileBytes : public ByteSource {
 public:
  FileBytes(std::unique_ptr<File> file, bool grows)
      : file_(std::move(file)), size_(grows ? std::nullopt : file_->Size()) {}

  uint64_t size() const override { return size_ ? *size_ : file_->Size().value_or(0); }

 private:
  size_t ReadRange(uint64_t offset, std::span<uint8_t> out) const override {
    return file_->ReadAt(offset, out);
  }

  std::unique_ptr<File> file_;
  std::optional<uint64_t> size_;
};

class MemoryBytes : public ByteSource {
 public:
  explicit MemoryBytes(std::vector<uint8_t> bytes) : bytes_(std::move(bytes)) {}

  uint64_t size() const override { return bytes_.size(); }

 private:
  size_t ReadRange(uint64_t offset, std::span<uint8_t> out) const override {
    std::copy_n(bytes_.data() + offset, out.size(), out.data());
    return out.size();
  }

  std::vector<uint8_t> bytes_;
};

class SlicedBytes : public ByteSource {
 public:
  SlicedBytes(SharedSource whole, uint64_t offset, uint64_t size)
      : whole_(std::move(whole)), offset_(offset), size_(Available(whole_->size(), offset, size)) {}

  uint64_t size() const override { return size_; }

 private:
  size_t ReadRange(uint64_t offset, std::span<uint8_t> out) const override {
    return whole_->ReadInto(offset_ + offset, out).size();
  }

  SharedSource whole_;
  uint64_t offset_;
  uint64_t size_;
};

class CachedBytes : public ByteSource {
 public:
  explicit CachedBytes(SharedSource whole) : whole_(std::move(whole)) {}

  uint64_t size() const override { return whole_->size(); }

 private:
  static constexpr size_t kBlockSize = size_t{8} << 10;

  size_t ReadRange(uint64_t offset, std::span<uint8_t> out) const override {
    if (out.size() > kBlockSize) return whole_->ReadInto(offset, out).size();
    const std::lock_guard lock(mutex_);
    size_t done = 0;
    while (done < out.size()) {
      const uint64_t number = (offset + done) / kBlockSize;
      auto [block, is_new] = blocks_.try_emplace(number);
      if (is_new) block.value() = whole_->Read(number * kBlockSize, kBlockSize);
      const Bytes part = SliceOf(block->second, (offset + done) % kBlockSize, out.size() - done);
      if (part.empty()) break;
      std::copy(part.begin(), part.end(), out.data() + done);
      done += part.size();
    }
    return done;
  }

  SharedSource whole_;
  mutable std::mutex mutex_;
  mutable HashMap<uint64_t, std::vector<uint8_t>> blocks_;
};

SharedSource Drain(File& file) {
  Spool spool;
  std::vector<uint8_t> chunk(size_t{1} << 20);
  while (const size_t count = file.Read(chunk)) spool.Append(Bytes(chunk).first(count));
  return spool.Finish();
}

SharedSource TryOpen(const std::string& path, bool grows) {
  if (!IsRegularFile(path)) return nullptr;
  try {
    return std::make_shared<FileBytes>(File::OpenForReading(path), grows);
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace

Bytes ByteSource::ReadInto(uint64_t offset, std::span<uint8_t> out) const {
  out = out.first(Available(size(), offset, out.size()));
  return out.empty() ? out : out.first(ReadRange(offset, out));
}

std::vector<uint8_t> ByteSource::Read(uint64_t offset, uint64_t count) const {
  std::vector<uint8_t> bytes(Available(size(), offset, count));
  bytes.resize(ReadInto(offset, bytes).size());
  return bytes;
}

std::string ByteSource::ReadText(uint64_t offset) const {
  constexpr size_t kLongestText = size_t{1} << 20;
  constexpr std::string_view kEnds("\0\n", 2);
  std::string text;
  std::array<uint8_t, 256> buffer;
  while (text.size() < kLongestText) {
    const std::string_view piece = AsText(ReadInto(offset + text.size(), buffer));
    const size_t end = piece.find_first_of(kEnds);
    text += piece.substr(0, end);
    if (end != std::string_view::npos || piece.size() < buffer.size()) break;
  }
  return text;
}

void ForEachPiece(const ByteSource& source, const std::function<void(Bytes)>& visit) {
  std::vector<uint8_t> buffer(std::min<uint64_t>(source.size(), size_t{1} << 20));
  for (uint64_t offset = 0; offset < source.size(); offset += buffer.size()) {
    visit(source.ReadInto(offset, buffer));
  }
}

bool IsRegularFile(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(AsPath(path), ignored);
}

SharedSource OpenSource(const std::string& path) {
  std::error_code ignored;
  const std::filesystem::file_status status = std::filesystem::status(AsPath(path), ignored);
  if (std::filesystem::is_directory(status)) {
    throw Error(fmt::format("{} is a folder; name the trace files in it", path));
  }
  // Draining a terminal or /dev/zero would never end.
  if (std::filesystem::is_character_file(status) || std::filesystem::is_block_file(status)) {
    throw Error(fmt::format("{} is a device, not a trace file", path));
  }
  std::unique_ptr<File> file = File::OpenForReading(path);
  if (file->Size()) return std::make_shared<FileBytes>(std::move(file), /*grows=*/false);
  return Drain(*file);
}

SharedSource TryOpenFile(const std::string& path) {
  return TryOpen(path, /*grows=*/false);
}

SharedSource TryOpenGrowingFile(const std::string& path) {
  return TryOpen(path, /*grows=*/true);
}

SharedSource DrainFile(const std::string& path) {
  return Drain(*File::OpenForReading(path));
}

SharedSource CachedSource(SharedSource whole) {
  return std::make_shared<CachedBytes>(std::move(whole));
}

SharedSource MemorySource(std::vector<uint8_t> bytes) {
  return std::make_shared<MemoryBytes>(std::move(bytes));
}

SharedSource SliceSource(SharedSource whole, uint64_t offset, uint64_t size) {
  return std::make_shared<SlicedBytes>(std::move(whole), offset, size);
}

void Spool::Append(Bytes bytes) {
  if (!file_ && memory_.size() + bytes.size() > memory_limit_) {
    file_ = File::CreateScratch();
    file_->Write(std::exchange(memory_, {}));
  }
  if (file_) {
    file_->Write(bytes);
  } else {
    memory_.insert(memory_.end(), bytes.begin(), bytes.end());
  }
}

SharedSource Spool::Finish() {
  if (file_) return std::make_shared<FileBytes>(std::move(file_), /*grows=*/false);
  return MemorySource(std::move(memory_));
}

}  // namespace tracelode
