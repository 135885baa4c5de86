#pragma once

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <ctime>
#include <span>
#include <string_view>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "trace/model/time.h"

// Owners of what system calls hand out.
namespace tracelode::record {

// "cannot ACTION: CAUSE"
[[noreturn]] inline void ThrowSystemError(std::string_view action, int cause = errno) {
  throw Error(fmt::format("cannot {}: {}", action, std::generic_category().message(cause)));
}

inline uint64_t ReadClock(clockid_t clock) {
  timespec now = {};
  clock_gettime(clock, &now);
  return now.tv_sec * kSecond + now.tv_nsec;
}

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() { Close(); }

  void Close() {
    if (valid()) close(std::exchange(number_, -1));
  }
  bool valid() const { return number_ >= 0; }
  int get() const { return number_; }

 private:
  int number_ = -1;
};

inline std::pair<Descriptor, Descriptor> MakeSocketPair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    ThrowSystemError("make a socket");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

// A path that starts with @ is an abstract name.
inline Descriptor ListenAt(const std::string& path) {
  sockaddr_un address = {.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof(address.sun_path) - 1);
  if (path.starts_with('@')) address.sun_path[0] = 0;
  Descriptor listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0 ||
      listen(listener.get(), SOMAXCONN) != 0) {
    ThrowSystemError("listen on " + path);
  }
  return listener;
}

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
