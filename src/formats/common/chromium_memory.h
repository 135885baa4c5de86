#pragma once

#include <string_view>

// What Chromium's memory dumps mean, in either of their formats.
namespace tracelode {

// Chromium's own measure: the memory that a process does not share, resident or swapped.
constexpr std::string_view kFootprintCounter = "private-footprint";

// Whether the entry at `path` is a part of heap-allocated. These are the allocators that its heap
// profiler sees, and no entry of them is inside another.
constexpr bool IsAllocatedTotal(std::string_view path) {
  return path == "malloc/allocated_objects" || path == "partition_alloc/allocated_objects";
}

}  // namespace tracelode
