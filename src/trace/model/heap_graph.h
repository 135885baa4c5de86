#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/containers/column.h"
#include "base/containers/text_list.h"
#include "trace/model/indexes.h"
#include "trace/model/time.h"

// The objects of a JavaScript heap and the references between them. .tlode files hold the values of
// the enums here, so a new one goes at the end.
namespace tracelode {

enum class ObjectType : uint8_t {
  kHidden,
  kArray,  // The engine's own, such as the elements of a JavaScript array.
  kString,
  kObject,
  kCode,
  kClosure,
  kRegExp,
  kNumber,
  kNative,     // The browser's or Node's, such as a DOM node.
  kSynthetic,  // No object, but a group of roots.
  kConcatenatedString,
  kSlicedString,
  kSymbol,
  kBigInt,
  kShape,
  kWasmObject,
};
constexpr size_t kObjectTypeCount = static_cast<size_t>(ObjectType::kWasmObject) + 1;

enum class EdgeType : uint8_t {
  kVariable,
  kElement,
  kProperty,
  kInternal,
  kHidden,
  kShortcut,  // From the root it leads to a global object. Elsewhere it repeats a longer path.
  kWeak,
  // An entry of a WeakMap has two edges to its value, which lives only as long as both do.
  kFromWeakMapKey,
  kFromWeakMapTable,
  kListener,  // To an event listener's function. Its name is the event's type, if that is known.
};
constexpr size_t kEdgeTypeCount = static_cast<size_t>(EdgeType::kListener) + 1;

// V8's words for those that it has.
std::string_view NameOf(ObjectType type);
std::string_view NameOf(EdgeType type);

// Otherwise the edge's label is a name.
constexpr bool IsNumbered(EdgeType type) {
  return type == EdgeType::kElement || type == EdgeType::kHidden;
}

// Where a function, or an object's constructor, is defined.
struct ScriptPlace {
  uint32_t url = 0;   // A name of the graph.
  uint32_t line = 0;  // Both count from 1.
  uint32_t column = 0;

  auto Key() const { return std::tie(url, line, column); }
  bool operator==(const ScriptPlace&) const = default;
};

// What the engine has told of one object's allocation.
struct ObjectOrigin {
  uint32_t object = 0;
  uint32_t key = 0;  // See GraphAllocation.
};

// Stored by column. Objects and edges are known by their positions, and object 0 is the root.
struct HeapGraph {
  static constexpr uint32_t kRoot = 0;
  static constexpr uint32_t kRemovedIndex = UINT32_MAX;  // As the label of an element.
  static constexpr uint64_t kMostObjects = 500'000'000;
  static constexpr uint64_t kMostEdges = 4'000'000'000;
  static constexpr uint64_t kMostBytes = uint64_t{1} << 50;

  // Of each object.
  Column<ObjectType> type;
  Column<uint32_t> name;
  Column<uint32_t> id;  // An object keeps it from one snapshot of its heap to the next.
  Column<uint64_t> self_bytes;
  Column<uint8_t> is_detached;  // Part of a DOM tree that is in no document.
  Column<uint32_t> place;
  Column<uint32_t> first_edge = {0};  // It has one more, where the last object's edges end.

  // Of each edge.
  Column<EdgeType> edge_type;
  Column<uint32_t> edge_label;
  Column<uint32_t> edge_target;

  TextList names;                   // Name 0 is empty.
  std::vector<ScriptPlace> places;  // Place 0 is none.
  Column<ObjectOrigin> origins;

  uint32_t size() const { return static_cast<uint32_t>(type.size()); }
  std::string_view NameAt(uint32_t object) const { return names[name[object]]; }
  std::string_view EdgeNameAt(uint32_t edge) const {
    return IsNumbered(edge_type[edge]) ? std::string_view() : names[edge_label[edge]];
  }
  uint64_t TotalBytes() const;

  // Why it cannot be used, or nothing. All other code relies on this check.
  std::string FindDefect() const;
};

// A heap's graph at one moment.
struct GraphSnapshot {
  TimeNs time = 0;
  ThreadIndex thread;
  StringIndex name;  // Its file, or why it was taken.
  std::shared_ptr<const HeapGraph> graph;
};

// Live allocations at the moment of a snapshot, which has the same time and thread. V8 says which
// objects it has sampled, but not which sample each is. All that links the two is a key, which
// several stacks may share.
struct GraphAllocation {
  TimeNs time = 0;
  ThreadIndex thread;
  StackIndex stack;
  uint32_t key = 0;
  uint32_t count = 0;
};

// A branch of a snapshot's dominator tree as a stack, with the objects that end there.
struct DominatorStack {
  TimeNs time = 0;
  ThreadIndex thread;
  StackIndex stack;
  int64_t bytes = 0;
  int64_t count = 0;
};

struct GraphTables {
  std::vector<GraphSnapshot> snapshots;
  Column<GraphAllocation> allocations;
  Column<DominatorStack> dominator_stacks;  // Derived when a question needs them, and never saved.
};

}  // namespace tracelode
