#pragma once

#include <map>
#include <set>

#include "record/linux/instrument/instrumented_process.h"
#include "record/linux/probe/ring_inbox.h"
#include "record/recorder.h"

namespace tracelode::record {

// The socket to which instrumented programs hand their channels, and what it asks of them.
class LibraryInvitation {
 public:
  explicit LibraryInvitation(const RecordRequest& request);

  // A probe::RequestText. The pid is left out for a process that would mistake it.
  std::string Text(bool has_pid) const;
  Descriptor TakeListener() { return std::move(listener_); }

 private:
  const RecordRequest& request_;
  std::string socket_name_;
  Descriptor listener_;
};

// Follows all processes that have the instrumentation library. It is called as ProbeService is, and
// before that each time.
class LibraryService {
 public:
  LibraryService(LibraryInvitation invitation, Trace& trace, perf::Session& session,
                 HeapTracker& heaps, uint64_t origin,
                 std::function<void(ProcessIndex, TimeNs)> release_probe);

  // Turns on the libraries of a running process, and returns whether it has one that is ours.
  bool Wake(OsId pid);
  // So that the first samples have names.
  void AwaitAnswers() const;
  void OnLibraryMapping(const perf::ProcessState& process);
  void OnProcessEnd(const perf::ProcessState& process);

  void Accept();
  void Advance(TimeNs time);
  void Release(TimeNs time);
  TimeNs TimeToNextVisit(TimeNs now) { return context_.pace.TimeToNextVisit(now); }
  // Whether enough has gathered to be worth saving early.
  bool IsFull() const;
  void PrepareSave() { context_.unsaved_messages = 0; }
  void Stop(TimeNs time);

  bool has_any() const { return has_any_; }
  const ProblemList& CollectProblems();

 private:
  struct Arrival {
    OsId pid = kUnknownOsId;
    LibraryChannel channel;
  };

  LibraryInvitation invitation_;
  RingInbox inbox_;
  LibraryContext context_;
  HeapTracker& heaps_;
  std::list<Arrival> arrivals_;
  std::map<ProcessIndex, InstrumentedProcess> processes_;
  bool has_any_ = false;
  ProblemList problems_;
};

}  // namespace tracelode::record
