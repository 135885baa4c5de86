#pragma once

#include <cstdint>
#include <optional>

#include "trace/code_index.h"
#include "trace/code_timeline.h"
#include "trace/jit_name.h"
#include "trace/sighting.h"
#include "trace/trace.h"

namespace tracelode {

// Knows what module or JIT code every address of every process held, at every time.
//
// Observe modules in time order and JIT code in time order, then Seal(), then Resolve(). Resolving
// comes last because a rundown at a trace's end names code that ran before it.
class CodeTracker {
 public:
  struct Resolution {
    Frame frame;
    TimeRange valid;  // The times at which the address gives this frame.
  };

  explicit CodeTracker(Trace& trace) : trace_(trace) {}

  // A kernel module is in every process, whichever one is given.
  void ObserveModule(Sighting sighting, TimeNs time, ProcessIndex process, uint64_t base,
                     const Module& module);
  // Returns false where CodeTimeline::Observe does.
  bool ObserveJitCode(Sighting sighting, TimeNs time, ProcessIndex process, AddressRange addresses,
                      const JitName& name);

  void Seal();

  // Safe from several threads.
  Resolution Resolve(ProcessIndex process, TimeNs time, uint64_t address,
                     bool is_return_address) const;

 private:
  struct CodeMap {
    CodeTimeline timeline;
    CodeIndex index;
  };

  struct AddressSpace {
    CodeMap modules;  // A span's code is a ModuleIndex.
    CodeMap jit;      // A span's code is a FrameIndex.
  };

  struct Hit {
    const CodeSpan* module = nullptr;
    const CodeSpan* jit = nullptr;
  };

  void SealModules(CodeMap& modules, ProcessIndex process);
  Hit Find(ProcessIndex process, TimeNs time, uint64_t address, TimeRange& valid) const;

  Trace& trace_;
  CodeMap kernel_modules_;
  Table<ProcessIndex, AddressSpace> spaces_;
};

}  // namespace tracelode
