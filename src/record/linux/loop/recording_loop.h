#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "record/linux/loop/source.h"
#include "record/linux/output/sink.h"

namespace tracelode::record {

// An event is in the file after the sum of these two, and a crash costs no more than that.
constexpr TimeNs kWaitForNames = 250 * kMillisecond;
constexpr TimeNs kSaveInterval = 500 * kMillisecond;

class LoopClock {
 public:
  virtual ~LoopClock() = default;
  virtual TimeNs Now() const = 0;
  // As poll(), which returns early if an entry is ready.
  virtual void WaitUntil(TimeNs time, std::span<pollfd> entries) = 0;
};

// Moves the data of all sources to the sink, on one thread. It knows nothing of either.
class RecordingLoop {
 public:
  // Gets the cause when the sink has ended the recording.
  using EndListener = std::function<void(const std::string& cause)>;

  // The leading source comes before the others.
  RecordingLoop(Trace& trace, LoopClock& clock, LeadingSource& leader,
                const std::vector<Source*>& others, Sink& sink, EndListener on_early_end);

  // Sleeps until there is work or the deadline comes, and does the work.
  void Step(TimeNs deadline = kAfterTrace);
  // Takes all that the sources have up to now.
  void Drain();
  // Ends the recorded time.
  void Stop();
  // After this the sink has all events.
  void Finish();
  void AddSlowData();

  std::span<Source* const> sources() const { return sources_; }
  const std::optional<TimeNs>& stopped_at() const { return stopped_at_; }

 private:
  void DoPeriodicWork();
  void Save();

  Trace& trace_;
  LoopClock& clock_;
  LeadingSource& leader_;
  std::vector<Source*> sources_;
  Sink& sink_;
  EndListener on_early_end_;

  TimeNs drained_until_ = 0;
  std::optional<TimeNs> stopped_at_;
  TimeNs next_poll_ = 0;
  TimeNs next_slow_poll_ = 0;
  TimeNs next_save_ = 0;
  std::vector<pollfd> poll_entries_;
  std::vector<size_t> entry_ends_;  // For each source.
};

}  // namespace tracelode::record
