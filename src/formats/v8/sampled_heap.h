#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/io/inputs.h"
#include "formats/v8/call_frame.h"

namespace tracelode::v8 {

// HeapProfiler.SamplingHeapProfile of the DevTools protocol, which a .heapprofile also holds.
struct SampledHeap {
  struct Node {
    uint64_t id = 0;
    std::optional<size_t> parent;  // Its position, which is before this node's.
    int64_t self_bytes = 0;
    OwnedCallFrame call;

    bool is_root() const { return !parent && call.function == "(root)"; }
  };
  struct Sample {
    uint64_t node_id = 0;
    uint64_t ordinal = 0;  // V8 numbers its samples as it takes them.
    std::optional<uint64_t> bytes;
  };

  std::vector<Node> nodes;  // Empty if the JSON is no such profile.
  std::vector<Sample> samples;
};

// Throws an Error that names the file if it is damaged.
SampledHeap ReadSampledHeap(const Input& file);

// For a profile that a runtime has just given us. It has no nodes if it is damaged.
SampledHeap TryReadSampledHeap(const SharedSource& source);
SampledHeap TryReadSampledHeap(std::string_view text);

}  // namespace tracelode::v8
