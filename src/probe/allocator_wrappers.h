#pragma once

#include <cstddef>
#include <cstdint>

namespace tracelode::probe {

// Returns the address of a function that calls `original` and reports what it did. `number` is its
// place in kAllocatorFunctions.
uint64_t WrapperFor(size_t number, uint64_t original);

// From now on, the allocator's own total follows the wrappers' events. `function` is Firefox's
// jemalloc_stats_lite.
void ReportTotalsFrom(uint64_t function);

}  // namespace tracelode::probe
