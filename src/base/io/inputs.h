#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/archive/inflate.h"
#include "base/io/byte_source.h"
#include "base/io/progress.h"

namespace tracelode {

// How many leading bytes are enough to recognise any format.
constexpr size_t kHeadSize = 4096;

struct Input {
  std::string name;  // The path, or "ARCHIVE:MEMBER".
  SharedSource source;
};

// Without its folder or archive, and without a final ".gz", ".xz" or ".zst".
std::string_view FileNameOf(const Input& input);

// The files behind one path. The notes are clauses that name the file they are about.
struct UnpackedPath {
  std::vector<Input> files;
  std::vector<std::string> damage;   // Archives that gave less, or other, than they should.
  std::vector<std::string> skipped;  // Wanted members that could not be expanded.
};

// The first bytes of a file, or of what it holds if it is compressed.
std::vector<uint8_t> UnpackedHeadOf(const std::string& path);

// How much a packed file may expand to.
uint64_t ExpansionBudget(uint64_t packed_size);

// Appends to `spool` and takes as much off `budget`. It stops at a piece that the budget cannot
// pay.
ByteSink SpoolWithin(uint64_t& budget, Spool& spool);

// Decides from its path and first bytes whether a zip member is worth expanding.
using MemberFilter = std::function<bool(std::string_view path, Bytes head)>;

// Opens `path` and unpacks gzip, xz, zstd and zip, also inside one another. Text becomes UTF-8, and
// anything else is passed on as it is. Throws an Error if the path cannot be read.
UnpackedPath UnpackPath(const std::string& path, const MemberFilter& wanted, Progress& progress);

}  // namespace tracelode
