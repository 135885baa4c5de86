#pragma once

#include <cstdint>
#include <string>
#include <vector>

// Takes a PDB's container apart and together again, for the forms that lld-link does not write.
namespace tracelode::test {

using PdbStreams = std::vector<std::string>;

PdbStreams SplitPdb(const std::string& file);

// Leaves a hole of `gap` bytes before the streams, and stores each one's pages backwards.
void WritePdb(const std::string& path, const PdbStreams& streams, uint64_t page_size = 4096,
              uint64_t gap = 0);

uint64_t NumberAt(const std::string& bytes, size_t offset, size_t size);

}  // namespace tracelode::test
