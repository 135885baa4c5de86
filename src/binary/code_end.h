#pragma once

#include <cstddef>
#include <cstdint>

#include "base/io/byte_reader.h"
#include "binary/pe_file.h"

namespace tracelode {

// How much of `code`, which lies at `address` and starts a function, comes before the first place
// where another function could start. For a function that no table gives a size. It errs on the
// short side: an early return looks like the end.
size_t LikelyFunctionSize(PeMachine machine, uint64_t address, Bytes code);

}  // namespace tracelode
