#pragma once

#include <optional>
#include <string>
#include <vector>

#include "probe/channel.h"
#include "record/linux/os/descriptor.h"
#include "record/linux/probe/probe_ring.h"
#include "trace/model/trace.h"

namespace tracelode::record {

// The recorder's end of the channel of an instrumented process. It is this recorder's alone while
// it lives, and then turns the library off.
class LibraryChannel {
 public:
  // The paths under which a process has its channels open.
  static std::vector<std::string> PathsIn(OsId pid);
  // Nothing unless that is a channel which no other recorder has.
  static std::optional<LibraryChannel> Open(const std::string& path);

  LibraryChannel(LibraryChannel&& other) = default;
  LibraryChannel& operator=(LibraryChannel&& other) = default;
  ~LibraryChannel();

  // For a library that has not turned itself on. What the ring holds is an earlier recorder's.
  void Ring(const std::string& request);
  bool was_rung() const { return rung_.has_value(); }
  bool is_answered() const { return !rung_ || doorbell().answered == *rung_; }

  ProbeRing& ring() { return ring_; }
  // Since the last call.
  uint64_t TakeLossCount();

 private:
  LibraryChannel(Descriptor file, ProbeRing ring)
      : file_(std::move(file)), ring_(std::move(ring)) {}

  probe::Doorbell& doorbell() const;
  uint32_t Wake() const;

  Descriptor file_;
  ProbeRing ring_;
  std::optional<uint32_t> rung_;
};

}  // namespace tracelode::record
