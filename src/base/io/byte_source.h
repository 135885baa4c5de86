#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/io/byte_reader.h"
#include "base/os/system.h"

namespace tracelode {

// Bytes that can be read at any offset, from several threads at once. Files are read, not mapped:
// a mapping would count as resident memory, and would crash if the file shrank.
class ByteSource {
 public:
  virtual ~ByteSource() = default;
  virtual uint64_t size() const = 0;

  // Fills `out` unless the source ends first, and returns the filled part.
  Bytes ReadInto(uint64_t offset, std::span<uint8_t> out) const;
  // Up to `count` bytes. A lying count allocates no more than the source holds.
  std::vector<uint8_t> Read(uint64_t offset, uint64_t count) const;
  // The text before the first zero or line feed, or before the end.
  std::string ReadText(uint64_t offset) const;

 private:
  // The range lies inside size().
  virtual size_t ReadRange(uint64_t offset, std::span<uint8_t> out) const = 0;
};

using SharedSource = std::shared_ptr<const ByteSource>;

// Passes all of `source` to `visit`, in pieces.
void ForEachPiece(const ByteSource& source, const std::function<void(Bytes)>& visit);

bool IsRegularFile(const std::string& path);
// Opens a file, or drains a pipe. Throws an Error that names the path.
SharedSource OpenSource(const std::string& path);
// Null unless `path` is a regular file that can be read. It never waits, as opening a pipe would.
SharedSource TryOpenFile(const std::string& path);
// The same for a file that is still being written: the source grows with it.
SharedSource TryOpenGrowingFile(const std::string& path);
// Reads a file to its end. The files of /proc and /sys have no size.
SharedSource DrainFile(const std::string& path);
// For many small reads: keeps each block of `whole` that was touched.
SharedSource CachedSource(SharedSource whole);
SharedSource MemorySource(std::vector<uint8_t> bytes);
// The part of `whole` at `offset`, cut short if `whole` ends first.
SharedSource SliceSource(SharedSource whole, uint64_t offset, uint64_t size);

// Turns a stream into a source: in memory while it is small, in a temporary file beyond that.
class Spool {
 public:
  static constexpr size_t kDefaultMemoryLimit = size_t{64} << 20;

  explicit Spool(size_t memory_limit = kDefaultMemoryLimit) : memory_limit_(memory_limit) {}

  void Append(Bytes bytes);
  SharedSource Finish();

 private:
  size_t memory_limit_;
  std::vector<uint8_t> memory_;
  std::unique_ptr<File> file_;
};

}  // namespace tracelode
