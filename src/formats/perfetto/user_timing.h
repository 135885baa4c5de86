#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/containers/hash.h"
#include "formats/perfetto/proto.h"
#include "trace/model/trace.h"

namespace tracelode::perfetto {

// A performance.mark() or performance.measure().
struct UserTiming {
  TimeRange time;
  OsId tid = kUnknownOsId;  // As the process knows it, which differs inside a sandbox.
  std::string name;
  OsId pid = kUnknownOsId;
};

// One sequence of track events, of which it takes Chromium's category blink.user_timing.
class UserTimingSequence {
 public:
  void Intern(const Message& interned);
  void ForgetInterned() {
    names_.clear();
    other_categories_.clear();
  }
  std::optional<UserTiming> Read(const Message& packet, TimeNs time);

 private:
  OsId pid_ = kUnknownOsId;
  OsId tid_ = kUnknownOsId;
  HashSet<uint64_t> other_categories_;
  HashMap<uint64_t, std::string> names_;
  HashMap<uint64_t, std::vector<UserTiming>> begun_;  // By track.
};

}  // namespace tracelode::perfetto
