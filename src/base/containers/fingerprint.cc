#include "base/containers/fingerprint.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/containers/hash.h"

// NH, the hash inside UMAC and VMAC: a sum of products, each of two words plus their keys. It is
// about twice as fast as XXH3 on the few hundred bytes of a stack.
namespace tracelode {
namespace {

__extension__ using Uint128 = unsigned __int128;

using WordPair = std::array<uint64_t, 2>;
constexpr size_t kPairsPerBlock = 128;

constexpr std::array<WordPair, kPairsPerBlock> kKeys = [] {
  std::array<WordPair, kPairsPerBlock> keys{};
  uint64_t counter = 0;
  for (WordPair& pair : keys) {
    for (uint64_t& key : pair) key = MixBits(MixBits(++counter));
  }
  return keys;
}();

Uint128 Product(const WordPair& words, const WordPair& keys) {
  return Uint128{words[0] + keys[0]} * (words[1] + keys[1]);
}

Uint128 HashBlock(Bytes block) {
  const size_t whole_pairs = block.size() / sizeof(WordPair);
  Uint128 sum = 0;
  for (size_t i = 0; i < whole_pairs; ++i) {
    WordPair words{};
    std::memcpy(&words, block.data() + i * sizeof(words), sizeof(words));
    sum += Product(words, kKeys[i]);
  }
  const Bytes rest = block.subspan(whole_pairs * sizeof(WordPair));
  if (rest.empty()) return sum;

  WordPair padded = {LoadOrZero<uint64_t>(rest, 0), 0};
  if (rest.size() != sizeof(uint64_t)) std::memcpy(&padded, rest.data(), rest.size());
  return sum + Product(padded, kKeys[whole_pairs]);
}

}  // namespace

Fingerprint FingerprintOf(Bytes bytes) {
  uint64_t low = bytes.size();
  uint64_t high = 0;
  while (!bytes.empty()) {
    const Bytes block = bytes.first(std::min(bytes.size(), sizeof(kKeys)));
    bytes = bytes.subspan(block.size());
    const Uint128 sum = HashBlock(block);
    const uint64_t mixed_low = MixBits(low + static_cast<uint64_t>(sum));
    high = MixBits(high + static_cast<uint64_t>(sum >> 64)) + mixed_low;
    low = mixed_low + std::rotl(high, 32);
  }
  return {low | 1, static_cast<uint32_t>(high)};
}

}  // namespace tracelode
