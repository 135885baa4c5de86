#pragma once

#include "base/io/byte_source.h"

namespace tracelode {

// The text as UTF-8 without a byte-order mark. Windows PowerShell redirects text as UTF-16, and
// Notepad may add a mark. A source that starts with no mark is returned as it is.
SharedSource AsUtf8(SharedSource source);

}  // namespace tracelode
