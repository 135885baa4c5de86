#pragma once

#include <cstdint>
#include <memory>

#include "base/output.h"
#include "trace/trace.h"

namespace tracelode::tlode {

// Writes a .tlode file from front to back, and never seeks.
class Writer {
 public:
  explicit Writer(Output& out);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  // Writes what `trace` has gained or changed since the last call. The file then holds all of it,
  // even if nothing more is written. Until a checkpoint, it must be the same trace each time.
  void Append(const Trace& trace);

  // Nothing after this refers to anything before, so the chunks before can be dropped. The next
  // Append() writes all of its trace, which goes on with the same recording.
  void Checkpoint();

  // Marks the file as complete.
  void Finish();

 private:
  class Segment;

  Output& out_;
  uint32_t segment_number_ = 0;
  std::unique_ptr<Segment> segment_;
};

void WriteTlode(const Trace& trace, Output& out);

}  // namespace tracelode::tlode
