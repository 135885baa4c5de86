#pragma once

#include "base/archive/inflate.h"

namespace tracelode {

// Joined xz files are one stream. Progress advances by input bytes.
StreamEnd ExpandXz(const ByteSource& source, const ByteSink& sink, Progress& progress);

}  // namespace tracelode
