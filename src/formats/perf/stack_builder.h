#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "formats/perf/pending_stack.h"
#include "formats/perf/tasks.h"

namespace tracelode::perf {

// Reads the memory of a running process, and returns the part of the buffer that it filled.
using MemoryReader = std::function<Bytes(OsId pid, uint64_t address, std::span<uint8_t> buffer)>;

// Makes stacks from samples, in whatever form those hold them.
class StackBuilder {
 public:
  // `read_memory` may be empty.
  StackBuilder(Trace& trace, MemoryReader read_memory)
      : trace_(trace), read_memory_(std::move(read_memory)) {}

  CodeMappings& kernel() { return kernel_; }

  std::shared_ptr<PendingStack> FromSample(TimeNs time, ProcessState& process,
                                           const EventLayout& layout, const SampleRecord& sample);
  std::shared_ptr<PendingStack> FromSnapshot(TimeNs time, ProcessState& process,
                                             const unwind::ThreadSnapshot& thread);

  // From the tracepoint of a system call, without the kernel's frames or the C library's wrapper.
  std::shared_ptr<PendingStack> FromCall(TimeNs time, ProcessState& process,
                                         const EventLayout& layout, const SampleRecord& sample);
  // For a thread that has given up its memory.
  std::shared_ptr<PendingStack> FromKernelPart(TimeNs time, ProcessState& process,
                                               const SampleRecord& sample);
  // From a walk that the process made itself, innermost first. It is cut where it leaves code.
  // `callee` is the start of the function that the innermost frame was calling, if that counts.
  std::shared_ptr<PendingStack> FromReturnAddresses(TimeNs time, ProcessState& process,
                                                    std::span<const uint64_t> addresses,
                                                    bool is_whole, uint64_t callee = 0);

 private:
  void SplitChain(const SampleRecord& sample);
  // These two fill `frames_`, and return whether those reach the thread's entry.
  bool Walk(ProcessState& process, const unwind::ThreadSnapshot& thread);
  bool TakeChain(ProcessState& process, const EventLayout& layout);
  FrameIndex FrameIn(const CodeMapping& mapping, const unwind::WalkedFrame& frame);
  std::shared_ptr<PendingStack> Finish(TimeNs time, ProcessState& process, bool is_whole);

  Trace& trace_;
  MemoryReader read_memory_;
  CodeMappings kernel_;
  // Of the stack that is being made.
  std::vector<uint64_t> kernel_chain_;
  std::vector<uint64_t> user_chain_;
  std::vector<unwind::WalkedFrame> frames_;
  // For a FrameNamer. The copy is valid while there are frame pointers.
  std::vector<uint64_t> frame_pointers_;
  uint64_t copy_start_ = 0;
  Bytes copy_;
};

}  // namespace tracelode::perf
