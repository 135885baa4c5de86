#pragma once

#include <cstdint>
#include <vector>

#include "base/io/byte_reader.h"

namespace tracelode {

enum class DigestKind { kMd5, kSha1, kSha256 };

// Throws an Error if the system forbids that algorithm.
std::vector<uint8_t> DigestOf(DigestKind kind, Bytes bytes);

}  // namespace tracelode
