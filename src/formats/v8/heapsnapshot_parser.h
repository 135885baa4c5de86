#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/io/inputs.h"
#include "trace/model/heap_graph.h"

// The syntax of V8's .heapsnapshot: flat arrays of numbers, whose fields the file's "meta" lists.
namespace tracelode::v8 {

// What Blink says of a DOM node.
enum class DomState : uint8_t { kUnknown, kAttached, kDetached };

// Lines and columns count from 0.
struct ObjectLocation {
  uint32_t object = 0;
  uint32_t script_id = 0;
  uint32_t script_object = 0;  // 0 in older files.
  uint32_t line = 0;
  uint32_t column = 0;
};

// Only a snapshot of an allocation timeline has these two. Its lines and columns count from 1.
struct TrackedFunction {
  uint32_t name = 0;
  uint32_t url = 0;
  uint32_t script_id = 0;
  uint32_t line = 0;
  uint32_t column = 0;
};

struct TrackedCall {
  uint32_t id = 0;  // The key of the objects that it allocated.
  uint32_t function = 0;
  std::optional<size_t> caller;  // An earlier one.
};

// All positions in it have been checked.
struct ParsedSnapshot {
  HeapGraph graph;  // Without places, detached objects, and the edge types that V8 lacks.
  Column<DomState> dom_states;
  Column<ObjectLocation> locations;
  std::vector<TrackedFunction> functions;
  std::vector<TrackedCall> calls;
};

// Throws an Error that names the file.
ParsedSnapshot ParseHeapSnapshot(const Input& file);

}  // namespace tracelode::v8
