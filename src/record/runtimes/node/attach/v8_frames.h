#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>

#include "formats/perf/frame_namer.h"
#include "record/runtimes/node/attach/v8_code.h"

namespace tracelode::record {

// Names the JavaScript frames of a running V8. Its memory is read some milliseconds after the
// sample, when other code may have taken an address. So a frame's closure must lead to the same
// function as its code does. Where the closure has moved or died, earlier samples may vouch.
//
// A program that compiles and drops scripts in a loop makes twins: functions whose closure and code
// both get the addresses of a dead one's. Only the time of a read tells those apart.
class V8FrameNamer : public perf::FrameNamer {
 public:
  V8FrameNamer(const V8Layout& layout, std::unique_ptr<ProcessMemory> memory, Trace& trace,
               std::function<TimeNs()> now);

  void Name(TimeNs time, const perf::WalkedStack& stack,
            std::vector<perf::PendingStack::Entry>& entries) override;

  // From now on, a jitdump names compiled code.
  void NameOnlyBytecode() { names_machine_code_ = false; }
  // When a sample last had a frame that was read too late to be named.
  TimeNs latest_miss() const { return latest_miss_; }

 private:
  struct Known {
    V8Code code;
    TimeNs first_read_at = 0;
    TimeRange seen;  // Its fingerprint was in place all this time.
    // The first and last samples whose closure has led to it.
    std::optional<TimeRange> confirmed;
    Tagged closure;  // The last of those, which did so as late as this.
    TimeNs closure_read_at = kBeforeTrace;
  };
  using KnownByAddress = std::map<uint64_t, Known>;

  // The words of a V8 frame. Each is zero if the sample's copy lacks it.
  struct Slots {
    Tagged context_or_type;
    Tagged closure;
    Tagged bytecode;
  };

  static Slots SlotsOf(const perf::WalkedStack& stack, size_t depth);
  const V8Code* MachineCodeAt(TimeNs time, uint64_t instruction, const Slots& slots);
  const V8Code* BytecodeOf(TimeNs time, const unwind::WalkedFrame& frame, const Slots& slots);
  const V8Code* MovedCode(KnownByAddress& known, uint64_t address, TimeNs time, Tagged closure);
  static Known* Containing(KnownByAddress& known, uint64_t address);
  Known* Recall(KnownByAddress& known, uint64_t address, TimeNs time);
  Known* Remember(KnownByAddress& known, V8Code code, TimeNs read_at);
  bool Confirm(Known* known, TimeNs time, Tagged closure);
  bool MayHaveTwins(const V8Code& code) const;
  bool IsVouchedFor(const Known* known, TimeNs time) const;

  std::unique_ptr<ProcessMemory> memory_;
  Trace& trace_;
  std::function<TimeNs()> now_;
  V8Heap heap_;
  V8CodeReader reader_;
  KnownByAddress machine_code_;
  KnownByAddress bytecode_;
  std::set<uint64_t> interpreter_returns_;    // Where calls return into the interpreter.
  std::map<uint64_t, TimeNs> foreign_pages_;  // Executable, but no part of the heap, as of then.
  std::vector<FrameIndex> frames_;
  TimeNs latest_miss_ = kBeforeTrace;
  bool names_machine_code_ = true;
  bool has_seen_twins_ = false;
};

}  // namespace tracelode::record
