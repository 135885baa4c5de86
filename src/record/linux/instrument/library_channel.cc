#include "record/linux/instrument/library_channel.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/file.h>
#include <sys/syscall.h>

#include <filesystem>

#include "formats/perf/session.h"

namespace tracelode::record {

std::vector<std::string> LibraryChannel::PathsIn(OsId pid) {
  const std::string name = fmt::format("/memfd:{} (deleted)", probe::kChannelName);
  std::vector<std::string> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(fmt::format("/proc/{}/fd", pid), error), end;
       !error && entry != end; entry.increment(error)) {
    std::error_code ignored;
    if (std::filesystem::read_symlink(*entry, ignored) == name) paths.push_back(entry->path());
  }
  return paths;
}

std::optional<LibraryChannel> LibraryChannel::Open(const std::string& path) {
  // The process can put anything under that path, and to open a device can have effects.
  const Descriptor place(open(path.c_str(), O_PATH | O_CLOEXEC));
  const std::string own_path = fmt::format("/proc/self/fd/{}", place.get());
  std::error_code ignored;
  if (!std::filesystem::read_symlink(own_path, ignored)
           .native()
           .starts_with(perf::kLibraryChannel)) {
    return std::nullopt;
  }
  // The lock goes with this descriptor, however we end.
  Descriptor file(open(own_path.c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK));
  if (flock(file.get(), LOCK_EX | LOCK_NB) != 0) return std::nullopt;
  std::optional<ProbeRing> ring = ProbeRing::Open(file, probe::kChannelSlots, probe::kChannelSize);
  if (!ring) return std::nullopt;
  return LibraryChannel(std::move(file), std::move(*ring));
}

LibraryChannel::~LibraryChannel() {
  if (!file_.valid()) return;
  ring_.header().is_closed = 1;
  Wake();
  // The process would otherwise keep the ring's pages for life.
  fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, sizeof(probe::RingHeader),
            probe::kDoorbellOffset - sizeof(probe::RingHeader));
}

void LibraryChannel::Ring(const std::string& request) {
  ring_.SkipAll();
  TakeLossCount();
  doorbell().request = {};
  request.copy(doorbell().request.data(), doorbell().request.size() - 1);
  ring_.header().is_closed = 0;
  rung_ = Wake();
}

uint64_t LibraryChannel::TakeLossCount() {
  constexpr uint64_t kMostCredible = uint64_t{1} << 40;
  return std::min(ring_.header().dropped.exchange(0), kMostCredible);
}

probe::Doorbell& LibraryChannel::doorbell() const {
  return *reinterpret_cast<probe::Doorbell*>(reinterpret_cast<uint8_t*>(&ring_.header()) +
                                             probe::kDoorbellOffset);
}

uint32_t LibraryChannel::Wake() const {
  const uint32_t rings = ++doorbell().rings;
  syscall(SYS_futex, &doorbell().rings, FUTEX_WAKE, 1);
  return rings;
}

}  // namespace tracelode::record
