#pragma once

#include <cstdint>

// Reaches the allocator functions that the probe cannot replace by exporting them: those of a
// program with its own malloc, which come first in every search, and those of jemalloc and
// mimalloc, whose mere presence would tell a program that it has that allocator.
//
// Both functions take the dynamic linker's lock.
namespace tracelode::probe {

// Returns the bits of RingHeader::allocator.
uint32_t DescribeAllocator();

// Sends the calls that cross modules through the probe, also those of modules that are loaded
// later. Returns false if the system refused some of the changes.
bool RedirectAllocator();

}  // namespace tracelode::probe
