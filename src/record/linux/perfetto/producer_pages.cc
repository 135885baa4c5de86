#include "record/linux/perfetto/producer_pages.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <vector>

namespace tracelode::record {
namespace {

constexpr size_t kProducerPageCount = 128;
constexpr size_t kPageHeaderSize = 8;
enum ChunkState : uint32_t { kBeingWritten = 1, kComplete = 3 };

// Its layout in bits 28 to 30, and two bits of state for each chunk.
std::atomic_ref<uint32_t> PageState(const SharedMemory& memory, uint64_t page) {
  return std::atomic_ref(
      *reinterpret_cast<uint32_t*>(&memory.bytes()[page * ProducerPages::kPageBytes]));
}

size_t ChunkCountOf(uint32_t page_state) {
  constexpr auto kCounts = std::to_array<size_t>({0, 1, 2, 4, 7, 14, 0, 0});
  return kCounts[page_state >> 28 & 7];
}

}  // namespace

Descriptor ProducerPages::Create() {
  // The seals keep it from shrinking the memory under us, and it insists on them.
  Descriptor file(memfd_create("tracelode-v8-code", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  constexpr size_t kSize = kProducerPageCount * kPageBytes;
  if (ftruncate(file.get(), kSize) != 0 ||
      fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    return {};
  }
  memory_ = SharedMemory(file, kSize);
  return memory_.bytes().empty() ? Descriptor() : std::move(file);
}

// Empty unless there is such a chunk, in that state.
std::span<uint8_t> ProducerPages::ChunkAt(uint64_t page, uint64_t number, uint32_t state) const {
  if (page >= kProducerPageCount) return {};
  const uint32_t page_state = PageState(memory_, page).load(std::memory_order_acquire);
  const size_t count = ChunkCountOf(page_state);
  if (number >= count || (page_state >> number * 2 & 3) != state) return {};
  const size_t size = (kPageBytes - kPageHeaderSize) / count / 4 * 4;
  return memory_.bytes().subspan(page * kPageBytes + kPageHeaderSize + number * size, size);
}

void ProducerPages::Take(uint64_t page, uint64_t number) {
  constexpr uint32_t kAllChunkStates = 0x0FFFFFFF;
  const std::span<uint8_t> chunk = ChunkAt(page, number, kComplete);
  if (chunk.empty()) return;
  chunks_.AddComplete({chunk.begin(), chunk.end()});
  // A header that is being rewritten must not pass for an old one with many packets.
  std::fill_n(chunk.begin(), perfetto::ChunkAssembler::kChunkHeaderSize, 0);

  const std::atomic_ref<uint32_t> state = PageState(memory_, page);
  uint32_t freed =
      state.fetch_and(~(uint32_t{kComplete} << number * 2)) & ~(uint32_t{kComplete} << number * 2);
  if ((freed & kAllChunkStates) == 0) state.compare_exchange_strong(freed, 0);
}

void ProducerPages::TakeAll() {
  for (size_t page = 0; page < kProducerPageCount; ++page) {
    for (size_t number = ChunkCountOf(PageState(memory_, page)); number > 0; --number) {
      Take(page, number - 1);
    }
  }
}

void ProducerPages::PeekAll() {
  for (size_t page = 0; page < kProducerPageCount; ++page) {
    const size_t count = ChunkCountOf(PageState(memory_, page).load(std::memory_order_acquire));
    for (size_t number = 0; number < count; ++number) {
      std::span<uint8_t> chunk = ChunkAt(page, number, kBeingWritten);
      if (chunk.empty()) chunk = ChunkAt(page, number, kComplete);
      if (!chunks_.HasNews(chunk)) continue;
      // The packets that a header counts were written before it.
      const auto header = LoadOrZero<uint64_t>(chunk, 0);
      std::atomic_thread_fence(std::memory_order_acquire);
      std::vector<uint8_t> copy(chunk.begin(), chunk.end());
      std::memcpy(copy.data(), &header, sizeof(header));
      chunks_.Peek(copy);
    }
  }
}

}  // namespace tracelode::record
