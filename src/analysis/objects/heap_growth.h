#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/objects/keepers.h"

namespace tracelode {

struct ClassGrowth {
  std::string name;
  std::string url;
  uint32_t line = 0;
  ObjectAmount before;
  ObjectAmount after;
  ObjectAmount added;  // Of `after`, the new objects.
};

struct HeapGrowth {
  // Whether objects could be followed by their ids. Otherwise `added` is only a class's net growth.
  bool is_one_heap = false;
  ClassGrowth total;
  std::vector<ClassGrowth> classes;  // Those that changed. The most bytes first.
  ObjectWeight new_bytes_of;         // For objects of the last snapshot. It refers to that one.
};

// What `last` has that `first` lacks. With `middle`, only what had been made by then; that throws
// an Error unless all three are of one heap.
HeapGrowth FindGrowth(const HeapGraph& first, const HeapGraph* middle, const HeapAnalysis& last);

}  // namespace tracelode
