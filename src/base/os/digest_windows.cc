#include <windows.h>

// It needs windows.h first.
#include <bcrypt.h>

#include "base/error.h"
#include "base/os/digest.h"

namespace tracelode {

std::vector<uint8_t> DigestOf(DigestKind kind, Bytes bytes) {
  const wchar_t* name = BCRYPT_SHA256_ALGORITHM;
  std::vector<uint8_t> digest(32);
  if (kind == DigestKind::kMd5) {
    name = BCRYPT_MD5_ALGORITHM;
    digest.resize(16);
  } else if (kind == DigestKind::kSha1) {
    name = BCRYPT_SHA1_ALGORITHM;
    digest.resize(20);
  }
  BCRYPT_ALG_HANDLE algorithm = nullptr;
  NTSTATUS status = BCryptOpenAlgorithmProvider(&algorithm, name, nullptr, 0);
  if (status == 0) {
    status = BCryptHash(algorithm, nullptr, 0, const_cast<uint8_t*>(bytes.data()),
                        static_cast<ULONG>(bytes.size()), digest.data(),
                        static_cast<ULONG>(digest.size()));
    BCryptCloseAlgorithmProvider(algorithm, 0);
  }
  if (status != 0) throw Error("Windows cannot compute a checksum");
  return digest;
}

}  // namespace tracelode
