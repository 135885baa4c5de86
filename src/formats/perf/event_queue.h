#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <variant>
#include <vector>

#include "formats/perf/pending_stack.h"
#include "trace/model/late_changes.h"

namespace tracelode::perf {

// How many of a process's samples have a fault.
struct StackFaults {
  uint64_t truncated = 0;
  uint64_t unnamed = 0;
  uint64_t ambiguous = 0;
  uint64_t unnamed_in_kernel = 0;
};

// Holds events until the names of their code have had time to arrive, and adds them to the trace.
// For names that come later still, it keeps the latest stacks and gives corrections.
class EventQueue {
 public:
  // It keeps up to `review_frames` frames whose names may still come. With none, it reviews
  // nothing.
  EventQueue(Trace& trace, size_t review_frames)
      : trace_(trace), stacks_(&trace.stacks), review_room_(review_frames) {}

  void Add(const Sample& sample, std::shared_ptr<PendingStack> stack);
  void Add(const StackEvent& event, std::shared_ptr<PendingStack> stack);
  // `stack` may be null.
  void Add(const Wait& wait, std::shared_ptr<PendingStack> stack);

  // Adds the events that had happened by `time`.
  void Release(TimeNs time);
  // Adds all events, and reviews all stacks.
  void Finish();

  // Sets `stack.named` from what is known now, in the trace's own tree. It is for the stacks of
  // other events than this queue's.
  void Name(PendingStack& stack) { NameIn(trace_.stacks, stack); }

  // From now on its events' stacks are nodes of `stacks`. Call it again whenever that has been
  // emptied, which it may be once the corrections are taken.
  void BeginStacks(StackTree& stacks) {
    stacks_ = &stacks;
    ++generation_;
  }

  std::vector<StackCorrection> TakeCorrections() { return std::exchange(corrections_, {}); }
  const Table<ProcessIndex, StackFaults>& faults() const { return faults_; }
  // A truncated sample has got a whole stack from elsewhere.
  void NoteMended(ProcessIndex process) { --faults_[process].truncated; }
  uint64_t sample_count() const { return sample_count_; }
  uint64_t stack_event_count() const { return stack_event_count_; }

 private:
  struct Held {
    TimeNs time = 0;
    std::variant<Sample, Wait, StackEvent> event;
    std::shared_ptr<PendingStack> stack;
  };

  struct Released {
    TimeNs time = 0;
    StackCorrection saved;
    std::shared_ptr<PendingStack> stack;
    ProcessIndex process;
    uint32_t generation = 0;  // Of the tree that the saved stack was in.
  };

  void Release(Held& held);
  void CountFaults(const PendingStack& stack, ProcessIndex process);
  void Review(Released& released);
  void NameIn(StackTree& tree, PendingStack& stack);
  StackIndex StackOf(PendingStack& stack);

  Trace& trace_;
  StackTree* stacks_;
  uint32_t generation_ = 0;
  std::deque<Held> held_;
  std::deque<Released> recent_;
  std::deque<Released> doubtful_;  // These wait for as long as there is room.
  size_t review_room_;
  size_t doubtful_size_ = 0;
  std::vector<StackCorrection> corrections_;
  uint64_t sample_count_ = 0;
  uint64_t wait_count_ = 0;
  uint64_t stack_event_count_ = 0;
  Table<ProcessIndex, StackFaults> faults_;
  std::vector<FrameIndex> path_;
};

}  // namespace tracelode::perf
