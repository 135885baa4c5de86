#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <span>
#include <utility>

#include "record/linux/os/descriptor.h"

namespace tracelode::record {

// A file mapped for reading and writing. It is empty if that failed.
class SharedMemory {
 public:
  SharedMemory() = default;
  SharedMemory(const Descriptor& file, size_t size) {
    void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    if (start != MAP_FAILED) bytes_ = {static_cast<uint8_t*>(start), size};
  }
  SharedMemory(SharedMemory&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  SharedMemory& operator=(SharedMemory&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~SharedMemory() {
    if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
  }

  std::span<uint8_t> bytes() const { return bytes_; }

 private:
  std::span<uint8_t> bytes_;
};

}  // namespace tracelode::record
