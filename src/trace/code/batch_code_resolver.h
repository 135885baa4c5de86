#pragma once

#include <cstdint>
#include <span>

#include "trace/code/code_index.h"
#include "trace/code/code_timeline.h"
#include "trace/code/jit_name.h"
#include "trace/model/trace.h"
#include "trace/trackers/observation.h"

namespace tracelode {

// An address, and after Locate() the code that it lay in: a JIT frame, a module, or neither.
struct CodeLocation {
  uint64_t address = 0;
  TimeNs time = 0;
  bool is_return_address = false;  // Cleared if it turns out to be none.

  FrameIndex jit_frame;
  ModuleIndex module;
  uint64_t offset = 0;  // In the module.
  TimeRange valid;      // The times that give the same answer.
};

// Knows what module or JIT code every address of every process held, at every time.
//
// Observe modules in time order and JIT code in time order, then Seal(), then Locate(). Locating
// comes last because a rundown at a trace's end names code that ran before it.
class BatchCodeResolver {
 public:
  explicit BatchCodeResolver(Trace& trace) : trace_(trace) {}

  // A kernel module is in every process, whichever one is given.
  void ObserveModule(Observation observation, TimeNs time, ProcessIndex process, uint64_t base,
                     const Module& module);
  // Returns false where CodeTimeline::Observe does.
  bool ObserveJitCode(Observation observation, TimeNs time, ProcessIndex process,
                      AddressRange addresses, const JitName& name);

  void Seal();

  // Takes up to CodeIndex::kMostAtOnce addresses of one process. Safe from several threads.
  void Locate(ProcessIndex process, std::span<CodeLocation> locations) const;

 private:
  struct CodeMap {
    CodeTimeline timeline;
    CodeIndex index;
  };

  struct AddressSpace {
    CodeMap modules;  // A span's code is a ModuleIndex.
    CodeMap jit;      // A span's code is a FrameIndex.
  };

  // Returns whether all the addresses lay in code.
  bool Search(const AddressSpace& space, std::span<CodeLocation> locations) const;
  void SealModules(CodeMap& modules, ProcessIndex process);

  Trace& trace_;
  CodeMap kernel_modules_;
  AddressSpace empty_space_;
  Table<ProcessIndex, AddressSpace> spaces_;
};

}  // namespace tracelode
