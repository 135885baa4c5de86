#pragma once

#include <cstdint>
#include <memory>

#include "base/archive/inflate.h"
#include "base/io/output.h"
#include "trace/model/late_changes.h"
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
  // even if nothing more is written. It must be the same trace each time.
  void Append(const Trace& trace, const LateChanges& changes = {});

  // Empties the trace's tables of events, which must all be written, so that a long recording does
  // not fill memory. A block is written once: only LateChanges can tell the file of a later free.
  void ReleaseEvents(Trace& trace, bool keeps_cpu_events = false);

  // From now on the stacks of CPU events and corrections are nodes of `stacks`, and not of the
  // trace's own tree. Call it again whenever that has been emptied.
  void BeginCpuStacks(const StackTree& stacks);

  // The frames in the stacks that have been written.
  FrameSet WrittenFrames() const;

  // Marks the file as complete.
  void Finish();

 private:
  class Content;

  Output& out_;
  DeflateEffort effort_;
  const StackTree* cpu_stacks_ = nullptr;
  std::unique_ptr<Content> content_;
};

void WriteTlode(const Trace& trace, Output& out);

}  // namespace tracelode::tlode
