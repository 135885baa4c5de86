// glibc's malloc makes its system calls out of the probe's sight. For --vm, they are worked out
// from the headers of the blocks that it returns, and from the program's break.

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

#include "probe/next_allocator.h"
#include "probe/vm_calls.h"

namespace tracelode::probe {

extern "C" {
extern void* current_break asm("__curbrk");
}

namespace {

constexpr uint64_t kReadAndWrite = PROT_READ | PROT_WRITE;

// The two words before a block.
struct Chunk {
  uint64_t padding;
  uint64_t size_and_flags;

  static const Chunk& Of(void* block) { return static_cast<const Chunk*>(block)[-1]; }
  bool is_mapped() const { return (size_and_flags & 2) != 0; }
  bool is_in_thread_arena() const { return (size_and_flags & 4) != 0; }
  // Of a chunk that is mapped by itself.
  uint64_t start() const { return AsWord(this) - padding; }
  uint64_t length() const { return (size_and_flags & ~uint64_t{7}) + padding; }
};

// The start of each part of a thread's arena. It is reserved whole, and committed as needed.
struct ArenaPart {
  static constexpr uint64_t kSize = uint64_t{64} << 20;

  std::array<uint64_t, 3> others;
  uint64_t committed;
};

// The start of a part, and in the bits below that its committed size in pages.
constinit std::array<std::atomic<uint64_t>, 4096> reported_parts = {};

void ReportMapping(uint64_t start, uint64_t length, uint64_t protection) {
  Reported(SYS_mmap, nullptr, {length, protection}, [&] { return static_cast<int64_t>(start); });
}

void CheckBreak() {
  const uint64_t now = AsWord(current_break);
  if (now == reported_break.load(std::memory_order_relaxed)) return;
  const uint64_t before = reported_break.exchange(now);
  if (before != now && before != 0) ReportedBreak(before, now, [] { return true; });
}

void CheckArenaPart(void* block) {
  const uint64_t start = AsWord(block) / ArenaPart::kSize * ArenaPart::kSize;
  const uint64_t committed = reinterpret_cast<const ArenaPart*>(start)->committed;
  std::atomic<uint64_t>& reported =
      reported_parts[start / ArenaPart::kSize % reported_parts.size()];
  const uint64_t now = start + committed / kPageSize;
  if (now == reported.load(std::memory_order_relaxed)) return;
  const uint64_t before = reported.exchange(now);
  const bool is_new = before - start >= ArenaPart::kSize;
  if (is_new) ReportMapping(start, ArenaPart::kSize, PROT_NONE);
  const uint64_t known = is_new || before > now ? 0 : (before - start) * kPageSize;
  if (known < committed)
    Reported(SYS_mprotect, reinterpret_cast<void*>(start + known),
             {committed - known, kReadAndWrite}, [] { return int64_t{0}; });
}

void* Inspected(void* block) {
  const int errno_before = errno;
  if (block != nullptr && Chunk::Of(block).is_mapped()) {
    ReportMapping(Chunk::Of(block).start(), Chunk::Of(block).length(), kReadAndWrite);
  } else if (block != nullptr && Chunk::Of(block).is_in_thread_arena()) {
    CheckArenaPart(block);
  }
  CheckBreak();
  errno = errno_before;
  return block;
}

// The unmapping must be in the ring before another thread can get those addresses.
template <typename Call>
void GiveBack(void* block, const Call& call) {
  if (block == nullptr || !Chunk::Of(block).is_mapped()) return call();
  Reported(SYS_munmap, reinterpret_cast<void*>(Chunk::Of(block).start()),
           {Chunk::Of(block).length()}, [&] {
             call();
             return int64_t{0};
           });
}

template <auto& Next>
constinit decltype(Next.get()) in_glibc = nullptr;

template <auto& Next, typename... Arguments>
void* AllocateAndInspect(Arguments... arguments) {
  return Inspected(in_glibc<Next>(arguments...));
}

void FreeAndInspect(void* block) {
  GiveBack(block, [&] { in_glibc<next_free>(block); });
  Inspected(nullptr);
}

void* ReallocateAndInspect(void* block, size_t size) {
  void* result = nullptr;
  GiveBack(block, [&] { result = in_glibc<next_realloc>(block, size); });
  Inspected(result == nullptr && size != 0 ? block : result);
  return result;
}

int AllocateAlignedAndInspect(void** result, size_t alignment, size_t size) {
  const int failure = in_glibc<next_posix_memalign>(result, alignment, size);
  Inspected(failure == 0 ? *result : nullptr);
  return failure;
}

template <auto& Next>
void PutInBetween(decltype(Next.get()) function) {
  in_glibc<Next> = Next.get();
  Next.Replace(function);
}

[[gnu::constructor]] void WatchMallocRegions() {
  // Other allocators call mmap by name. Huge pages change the size of an arena's parts.
  const char* tunables = std::getenv("GLIBC_TUNABLES");
  if (!IsReadyForVmCall() || (tunables != nullptr && std::strstr(tunables, "hugetlb") != nullptr) ||
      ModuleOf(FindNext("malloc")) != ModuleOf(FindNext("gnu_get_libc_version")))
    return;
  reported_break = AsWord(sbrk(0));
  PutInBetween<next_malloc>(AllocateAndInspect<next_malloc>);
  PutInBetween<next_calloc>(AllocateAndInspect<next_calloc>);
  PutInBetween<next_memalign>(AllocateAndInspect<next_memalign>);
  PutInBetween<next_aligned_alloc>(AllocateAndInspect<next_aligned_alloc>);
  PutInBetween<next_posix_memalign>(AllocateAlignedAndInspect);
  PutInBetween<next_realloc>(ReallocateAndInspect);
  PutInBetween<next_free>(FreeAndInspect);
}

}  // namespace
}  // namespace tracelode::probe
