#pragma once

#include <cstdint>
#include <vector>

#include "analysis/objects/dominator_tree.h"
#include "analysis/objects/object_kinds.h"
#include "analysis/objects/path_tree.h"
#include "trace/model/heap_graph.h"

namespace tracelode {

// What every question about a snapshot needs. It takes several passes over the graph, so keep it.
struct HeapAnalysis {
  explicit HeapAnalysis(const GraphSnapshot& analysed);

  const GraphSnapshot& snapshot;
  const HeapGraph& graph;
  DominatorTree dominators;  // First, since to find them takes the most memory.
  ObjectKinds kinds;
  PathTree paths;  // The shortest.
};

struct ObjectAmount {
  int64_t count = 0;
  int64_t bytes = 0;

  void AddObject(uint64_t object_bytes) { *this += {1, static_cast<int64_t>(object_bytes)}; }

  ObjectAmount& operator+=(const ObjectAmount& other) {
    count += other.count;
    bytes += other.bytes;
    return *this;
  }
};

struct ClassTotal {
  ClassIndex object_class;
  ObjectAmount self;
  int64_t retained_bytes = 0;  // What an instance keeps of other instances counts once.
};

// The largest retained size first. As in DevTools, objects without a size are left out.
std::vector<ClassTotal> SumByClass(const HeapAnalysis& heap);

ObjectAmount SumDetachedObjects(const HeapGraph& graph);

}  // namespace tracelode
