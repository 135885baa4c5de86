#include "base/os/digest.h"

#include <openssl/evp.h>

#include "base/error.h"

namespace tracelode {

std::vector<uint8_t> DigestOf(DigestKind kind, Bytes bytes) {
  const EVP_MD* algorithm = EVP_sha256();
  if (kind == DigestKind::kMd5) algorithm = EVP_md5();
  if (kind == DigestKind::kSha1) algorithm = EVP_sha1();
  std::vector<uint8_t> digest(static_cast<size_t>(EVP_MD_get_size(algorithm)));
  if (EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, algorithm, nullptr) != 1)
    throw Error("OpenSSL cannot compute a checksum");
  return digest;
}

}  // namespace tracelode
