#pragma once

#include <cstdint>
#include <span>

#include "trace/code_index.h"
#include "trace/code_timeline.h"
#include "trace/jit_name.h"
#include "trace/sighting.h"
#include "trace/trace.h"

namespace tracelode {

// The code that an address lay in: a JIT function's frame, a module, or neither.
struct CodeLocation {
  FrameIndex jit_frame;
  ModuleIndex module;
  uint64_t offset = 0;  // In the module.
  bool is_return_address = false;
};

// Knows what module or JIT code every address of every process held, at every time.
//
// Observe modules in time order and JIT code in time order, then Seal(), then Locate(). Locating
// comes last because a rundown at a trace's end names code that ran before it.
class CodeTracker {
 public:
  explicit CodeTracker(Trace& trace) : trace_(trace) {}

  // A kernel module is in every process, whichever one is given.
  void ObserveModule(Sighting sighting, TimeNs time, ProcessIndex process, uint64_t base,
                     const Module& module);
  // Returns false where CodeTimeline::Observe does.
  bool ObserveJitCode(Sighting sighting, TimeNs time, ProcessIndex process, AddressRange addresses,
                      const JitName& name);

  void Seal();

  // `stack` is innermost first, so all but its first are return addresses. Returns the times at
  // which it has these locations. Safe from several threads.
  TimeRange Locate(ProcessIndex process, TimeNs time, std::span<const uint64_t> stack,
                   std::span<CodeLocation> locations) const;

 private:
  struct CodeMap {
    CodeTimeline timeline;
    CodeIndex index;
  };

  struct AddressSpace {
    CodeMap modules;  // A span's code is a ModuleIndex.
    CodeMap jit;      // A span's code is a FrameIndex.
  };

  // Each location says on entry whether its address is a return address. Returns whether all of
  // them lay in code.
  bool LocateAll(const AddressSpace& space, TimeNs time, std::span<const uint64_t> addresses,
                 std::span<CodeLocation> locations, TimeRange& valid) const;
  void SealModules(CodeMap& modules, ProcessIndex process);

  Trace& trace_;
  CodeMap kernel_modules_;
  AddressSpace empty_space_;
  Table<ProcessIndex, AddressSpace> spaces_;
};

}  // namespace tracelode
