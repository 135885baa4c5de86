#include "base/archive/xz.h"

#include "base/error.h"

// Debian builds no liblzma for mingw-w64.
namespace tracelode {

bool CanExpandXz() {
  return false;
}

SharedSource ExpandXz(Bytes /*packed*/) {
  throw Error("has xz data, which Tracelode for Windows does not read");
}

}  // namespace tracelode
