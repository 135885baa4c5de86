#pragma once

#include <deque>
#include <functional>
#include <list>

#include "formats/common/reported.h"
#include "record/linux/instrument/library_channel.h"
#include "record/linux/probe/probe_stacks.h"
#include "trace/trackers/counter_tracker.h"
#include "trace/trackers/marker_tracker.h"

namespace tracelode::record {

// What all instrumented processes of a recording share.
struct LibraryContext {
  Trace& trace;
  perf::Session& session;
  uint64_t origin = 0;  // The monotonic clock at the trace's start.
  ReportedHeaps heaps;
  MarkerTracker markers;
  CounterTracker counters;
  // Passes on what the probe saw in a process up to a time. A pool must be allocated before it is
  // carved up, and a process's heaps share one counter.
  std::function<void(ProcessIndex, TimeNs)> release_probe;
  RingPace pace;
  uint64_t unsaved_messages = 0;
};

// Turns the messages of one process into code names, heaps, markers and counters. Each of its
// modules that has the library has a channel.
class InstrumentedProcess {
 public:
  InstrumentedProcess(LibraryContext& context, std::shared_ptr<perf::ProcessState> process);

  void Add(LibraryChannel channel) { sources_.push_back({std::move(channel)}); }
  // These three are as for ProbedProcess.
  void Advance(TimeNs time);
  void Release(TimeNs time);
  void Finish(TimeNs time, ProblemList& problems);

  // Counts since the last call.
  void ReportProblems(ProblemList& problems);

 private:
  struct Source {
    LibraryChannel channel;
    TimeNs on_since = kAfterTrace;
  };

  struct HeldEvent {
    TimeNs time = 0;
    ThreadIndex thread;
    uint64_t stack_key = 0;
    ReportedHeapEvent event;
  };

  struct Message {
    TimeNs time = 0;
    uint32_t tid = 0;
    probe::MessageType type{};
    ByteReader content;
  };

  // Returns whether it stopped at a slot that is not written.
  bool TakeSlots(Source& source, TimeNs time);
  std::optional<Message> ReadMessage(const ProbeRing& ring, const ProbeSlot& head, TimeNs time);
  // These leave the content's reader failed if it makes no sense.
  void Take(Message& message, Source& source);
  void TakeMarker(Message& message);
  void TakeCounter(Message& message);
  void TakeCode(Message& message, const Source& source);
  void TakeHeapEvent(Message& message);
  StringIndex TakeText(ByteReader& content);

  LibraryContext& context_;
  std::shared_ptr<perf::ProcessState> process_;
  ProbeStacks stacks_;
  std::list<Source> sources_;
  std::deque<HeldEvent> held_;
  uint64_t replaced_modules_ = 0;
  uint64_t invalid_messages_ = 0;
  std::vector<uint64_t> words_;
  MarkerEvent marker_;
};

}  // namespace tracelode::record
