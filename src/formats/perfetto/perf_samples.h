#pragma once

#include <map>
#include <string>

#include "base/io/protobuf.h"
#include "formats/common/named_frames.h"
#include "formats/common/snapshot_import.h"

namespace tracelode::perfetto {

// The stack samples of Perfetto's own sampler, linux.perf.
class PerfSamples {
 public:
  explicit PerfSamples(SnapshotImport& import)
      : import_(import), trace_(import.trace()), frames_(import.trace()) {}

  void Read(const Message& packet, uint64_t timestamp);
  bool has_samples() const { return has_samples_; }

 private:
  struct Sequence {
    HashMap<uint64_t, std::string> build_ids;
    HashMap<uint64_t, std::string> path_parts;
    HashMap<uint64_t, std::string> function_names;
    HashMap<uint64_t, ModuleIndex> modules;
    HashMap<uint64_t, FrameIndex> frames;
    HashMap<uint64_t, StackIndex> stacks;
    TimeNs period_ns = 0;
    // Unless it measures time: the event, and its count so far on each CPU.
    StackEventTypeIndex event;
    HashMap<uint64_t, uint64_t> counts;
  };

  void ReadTimebase(const Message& timebase, Sequence& sequence);
  void Intern(const Message& interned, Sequence& sequence);
  ModuleIndex ModuleOf(const Message& mapping, const Sequence& sequence);
  FrameIndex FrameOf(const Message& frame, const Sequence& sequence);
  void ReadSample(const Message& sample, uint64_t timestamp, Sequence& sequence);

  SnapshotImport& import_;
  Trace& trace_;
  NamedFrames frames_;
  std::map<uint64_t, Sequence> sequences_;  // Only those that have said what they sample.
  bool has_samples_ = false;
};

}  // namespace tracelode::perfetto
