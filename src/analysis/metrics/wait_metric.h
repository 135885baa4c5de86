#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "analysis/metrics/idle_waits.h"
#include "analysis/metrics/profile.h"
#include "analysis/select/selection.h"
#include "trace/model/trace.h"

namespace tracelode {

// The parts of one wait that lie inside a selection.
struct SelectedWait {
  size_t row = 0;
  TimeNs blocked = 0;
  TimeNs runnable = 0;
};

// Decides which waits count without --open-waits.
class WaitFilter {
 public:
  enum class Verdict { kCounts, kPredatesRecording, kIdle };

  WaitFilter(const Trace& trace, const Selection& selection)
      : trace_(trace),
        includes_all_(selection.request().include_open_waits),
        idle_(trace, selection) {}

  Verdict Judge(size_t row);

 private:
  const Trace& trace_;
  bool includes_all_;
  IdleWaits idle_;
};

// Sums the waits that a metric leaves out for one reason.
class OmittedWaits {
 public:
  // `which` follows "in 3 waits".
  explicit OmittedWaits(std::string_view which) : which_(which) {}

  void Add(TimeNs time);
  void AddNoteTo(std::vector<std::string>& notes) const;

 private:
  std::string_view which_;
  uint64_t count_ = 0;
  TimeNs time_ = 0;
};

constexpr std::string_view kOfIdleThreads = "of idle helper threads";

// Explains "[no stack]" where it has much of the total, in a trace from Linux.
void NoteStacklessWaits(const Trace& trace, TimeNs stackless, ProfileBuilder& profile);

// Visits the waits that reach into the selection, and returns notes as a Profile has them.
std::vector<std::string> ForEachSelectedWait(const Trace& trace, const Selection& selection,
                                             const std::function<void(const SelectedWait&)>& visit);

}  // namespace tracelode
