#pragma once

#include "base/io/byte_source.h"

namespace tracelode {

// Whether this build of Tracelode can.
bool CanExpandXz();

// Throws an Error with a clause if the data is damaged, or expands to more than 1 GiB.
SharedSource ExpandXz(Bytes packed);

}  // namespace tracelode
