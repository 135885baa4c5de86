#include "base/version.h"

namespace tracelode {

const std::string_view kVersion = TRACELODE_VERSION;

}  // namespace tracelode
