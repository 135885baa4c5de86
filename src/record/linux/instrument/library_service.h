#pragma once

#include <map>
#include <set>

#include "record/linux/instrument/instrumented_process.h"
#include "record/linux/loop/source.h"
#include "record/linux/os/descriptor.h"
#include "record/linux/probe/ring_inbox.h"
#include "record/request.h"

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

// Follows all processes that have the instrumentation library.
class LibraryService : public Source {
 public:
  LibraryService(LibraryInvitation invitation, Trace& trace, perf::Session& session,
                 HeapTracker& heaps, uint64_t origin,
                 std::function<void(ProcessIndex, TimeNs)> release_probe);

  // Turns on the libraries of a running process, and returns whether it has one that is ours.
  bool Wake(OsId pid);
  // So that the first samples have names.
  void AwaitAnswers() const;
  bool has_any() const { return has_any_; }

  void OnLibraryMapping(const std::shared_ptr<perf::ProcessState>& process) override;
  void OnProcessEnd(const std::shared_ptr<perf::ProcessState>& process) override;
  TimeNs TimeToNextVisit(TimeNs now) override { return context_.pace.TimeToNextVisit(now); }
  void BeforeDrain() override { Accept(); }
  void Advance(TimeNs time) override;
  void Release(TimeNs time) override;
  bool IsFull() const override;
  void PrepareSave(TimeNs /*now*/, LateChanges& /*changes*/) override {
    context_.unsaved_messages = 0;
  }
  void ReportProblems(ProblemList& problems) override;
  void Stop(TimeNs time) override;

 private:
  struct Arrival {
    OsId pid = kUnknownOsId;
    LibraryChannel channel;
  };

  void Accept();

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
