// C++'s new and delete. Those of jemalloc and mimalloc do not call malloc(), and the standard
// library's would be the innermost frame of every stack.

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <new>

#include "probe/allocator_calls.h"

namespace tracelode::probe {
namespace {

using std::align_val_t;
using std::nothrow_t;

// All the other operators are defined in terms of these.
constexpr auto kBasicOperators = std::to_array<const char*>(
    {"_Znwm", "_Znam", "_ZdlPv", "_ZdaPv", "_ZnwmSt11align_val_t", "_ZdlPvSt11align_val_t"});

bool IsReplaced(const char* name) {
  Dl_info next;
  Dl_info allocator;
  if (IsDefinedEarlier(name)) return true;
  if (dladdr(FindNext(name), &next) == 0 || dladdr(FindNext("malloc"), &allocator) == 0)
    return false;
  return next.dli_fbase != allocator.dli_fbase &&
         std::strstr(next.dli_fname, "libstdc++") == nullptr &&
         std::strstr(next.dli_fname, "libc++") == nullptr;
}

enum class Operators : uint8_t { kUnknown, kUsual, kReplaced };
constinit std::atomic<Operators> operators = Operators::kUnknown;

[[gnu::noinline]] bool FindWhetherUsual() {
  if (operators == Operators::kUnknown) {
    const bool is_replaced =
        std::any_of(kBasicOperators.begin(), kBasicOperators.end(), IsReplaced);
    operators = is_replaced ? Operators::kReplaced : Operators::kUsual;
  }
  return operators == Operators::kUsual;
}

// Whether new and delete are malloc and free. A program that has its own must keep all of them,
// and the probe then sees what they ask of malloc.
bool AreUsual() {
  return operators.load(std::memory_order_relaxed) == Operators::kUsual || FindWhetherUsual();
}

// A plugin of a C program has the standard library outside the global scope.
void* FindInStandardLibrary(const char* name) {
  for (const char* library : {"libstdc++.so.6", "libc++abi.so.1"}) {
    if (void* handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD)) return dlsym(handle, name);
  }
  return nullptr;
}

// An operator's mangled name.
template <size_t kSize>
struct Name {
  constexpr Name(const char (&name)[kSize]) { std::copy_n(name, kSize, text.begin()); }
  std::array<char, kSize> text{};
};

void* AllocateFor(size_t size) {
  return Allocate(next_malloc, size, size);
}

void* AllocateFor(size_t size, align_val_t alignment) {
  return Allocate(next_memalign, size, static_cast<size_t>(alignment), size);
}

void* AllocateFor(size_t size, const nothrow_t& /*tag*/) {
  return AllocateFor(size);
}

void* AllocateFor(size_t size, align_val_t alignment, const nothrow_t& /*tag*/) {
  return AllocateFor(size, alignment);
}

// After a failure, the real operator tries again, calls the program's handler and throws.
template <Name kName, typename... Rest>
void* New(size_t size, Rest... rest) {
  static constinit NextFunction<void*(size_t, Rest...)> next(kName.text.data());
  auto forward = AreUsual() ? nullptr : next.get();
  if (forward != nullptr) return forward(size, rest...);
  if (void* const block = AllocateFor(size, rest...)) return block;

  forward = next.get();
  if (forward == nullptr) {
    forward = reinterpret_cast<decltype(forward)>(FindInStandardLibrary(kName.text.data()));
  }
  if (forward != nullptr) return forward(size, rest...);
  if ((std::is_same_v<Rest, const nothrow_t&> || ...)) return nullptr;
  std::abort();
}

template <Name kName, typename... Rest>
void Delete(void* block, Rest... rest) {
  static constinit NextFunction<void(void*, Rest...)> next(kName.text.data());
  const auto forward = AreUsual() ? nullptr : next.get();
  if (forward != nullptr) return forward(block, rest...);
  Free(block);
}

}  // namespace
}  // namespace tracelode::probe

using std::align_val_t;
using tracelode::probe::Delete;
using tracelode::probe::New;
using Nothrow = const std::nothrow_t&;

#pragma GCC visibility push(default)

void* operator new(size_t size) {
  return New<"_Znwm">(size);
}

void* operator new(size_t size, Nothrow tag) noexcept {
  return New<"_ZnwmRKSt9nothrow_t", Nothrow>(size, tag);
}

void* operator new(size_t size, align_val_t alignment) {
  return New<"_ZnwmSt11align_val_t">(size, alignment);
}

void* operator new(size_t size, align_val_t alignment, Nothrow tag) noexcept {
  return New<"_ZnwmSt11align_val_tRKSt9nothrow_t", align_val_t, Nothrow>(size, alignment, tag);
}

void* operator new[](size_t size) {
  return New<"_Znam">(size);
}

void* operator new[](size_t size, Nothrow tag) noexcept {
  return New<"_ZnamRKSt9nothrow_t", Nothrow>(size, tag);
}

void* operator new[](size_t size, align_val_t alignment) {
  return New<"_ZnamSt11align_val_t">(size, alignment);
}

void* operator new[](size_t size, align_val_t alignment, Nothrow tag) noexcept {
  return New<"_ZnamSt11align_val_tRKSt9nothrow_t", align_val_t, Nothrow>(size, alignment, tag);
}

void operator delete(void* block) noexcept {
  Delete<"_ZdlPv">(block);
}

void operator delete(void* block, size_t size) noexcept {
  Delete<"_ZdlPvm">(block, size);
}

void operator delete(void* block, Nothrow tag) noexcept {
  Delete<"_ZdlPvRKSt9nothrow_t", Nothrow>(block, tag);
}

void operator delete(void* block, align_val_t alignment) noexcept {
  Delete<"_ZdlPvSt11align_val_t">(block, alignment);
}

void operator delete(void* block, size_t size, align_val_t alignment) noexcept {
  Delete<"_ZdlPvmSt11align_val_t">(block, size, alignment);
}

void operator delete(void* block, align_val_t alignment, Nothrow tag) noexcept {
  Delete<"_ZdlPvSt11align_val_tRKSt9nothrow_t", align_val_t, Nothrow>(block, alignment, tag);
}

void operator delete[](void* block) noexcept {
  Delete<"_ZdaPv">(block);
}

void operator delete[](void* block, size_t size) noexcept {
  Delete<"_ZdaPvm">(block, size);
}

void operator delete[](void* block, Nothrow tag) noexcept {
  Delete<"_ZdaPvRKSt9nothrow_t", Nothrow>(block, tag);
}

void operator delete[](void* block, align_val_t alignment) noexcept {
  Delete<"_ZdaPvSt11align_val_t">(block, alignment);
}

void operator delete[](void* block, size_t size, align_val_t alignment) noexcept {
  Delete<"_ZdaPvmSt11align_val_t">(block, size, alignment);
}

void operator delete[](void* block, align_val_t alignment, Nothrow tag) noexcept {
  Delete<"_ZdaPvSt11align_val_tRKSt9nothrow_t", align_val_t, Nothrow>(block, alignment, tag);
}

#pragma GCC visibility pop
