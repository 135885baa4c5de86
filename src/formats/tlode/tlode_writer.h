#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "base/archive/inflate.h"
#include "base/io/output.h"
#include "trace/model/trace.h"
#include "trace/model/used_frames.h"

namespace tracelode::tlode {

// Writes a .tlode file from front to back, and never seeks.
class Writer {
 public:
  explicit Writer(Output& out, DeflateEffort effort = DeflateEffort::kUsual);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  // Writes what `trace` has gained or changed since the last call. The file then holds all of it,
  // even if nothing more is written. Until a checkpoint, it must be the same trace each time.
  void Append(const Trace& trace, std::span<const StackCorrection> corrections = {});

  // Empties the trace's tables of events, which must all be written, so that a long recording does
  // not fill memory.
  void ReleaseEvents(Trace& trace);
  // Only those about memory. A block is written once, so it must be released before it is
  // freed for the file to learn of that.
  void ReleaseMemoryEvents(Trace& trace);

  // From now on the stacks of samples, waits and corrections are nodes of `stacks`, and not of the
  // trace's own tree. Call it again whenever that has been emptied.
  void BeginCpuStacks(const StackTree& stacks);

  // Nothing after this refers to anything before, so the chunks before can be dropped. The next
  // Append() writes all of its trace, which goes on with the same recording.
  void Checkpoint();

  // The frames in the stacks that have been written since the last checkpoint.
  FrameSet WrittenFrames() const;

  // Marks the file as complete.
  void Finish();

 private:
  class Segment;

  Output& out_;
  DeflateEffort effort_;
  uint32_t segment_number_ = 0;
  const StackTree* cpu_stacks_ = nullptr;
  std::unique_ptr<Segment> segment_;
};

void WriteTlode(const Trace& trace, Output& out);

}  // namespace tracelode::tlode
