#include "base/fingerprint.h"

#include <xxhash.h>

namespace tracelode {

Fingerprint FingerprintOf(Bytes bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

}  // namespace tracelode
