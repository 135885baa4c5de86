#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/hash.h"
#include "formats/perfetto/proto.h"
#include "trace/trace.h"

namespace tracelode::perfetto {

// A performance.mark() or performance.measure().
struct UserTiming {
  TimeRange time;
  OsId tid = kUnknownOsId;  // As the process knows it, which differs inside a sandbox.
  std::string name;
};

// One sequence of the track events of Chromium's category blink.user_timing.
class UserTimingSequence {
 public:
  void Intern(const Message& interned);
  void ForgetInterned() { names_.clear(); }
  std::optional<UserTiming> Read(const Message& packet, TimeNs time);

 private:
  OsId tid_ = kUnknownOsId;
  HashMap<uint64_t, std::string> names_;
  HashMap<uint64_t, std::vector<UserTiming>> begun_;  // By track.
};

}  // namespace tracelode::perfetto
