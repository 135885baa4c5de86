// C++'s new and delete. Those of jemalloc and mimalloc do not call malloc(), and the standard
// library's would be the innermost frame of every stack.

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string_view>

#include "probe/next_function.h"

namespace tracelode::probe {
namespace {

using std::align_val_t;
using std::nothrow_t;

constexpr auto kOperatorNames =
    std::to_array<std::string_view>({"_Znwm",
                                     "_ZnwmRKSt9nothrow_t",
                                     "_ZnwmSt11align_val_t",
                                     "_ZnwmSt11align_val_tRKSt9nothrow_t",
                                     "_Znam",
                                     "_ZnamRKSt9nothrow_t",
                                     "_ZnamSt11align_val_t",
                                     "_ZnamSt11align_val_tRKSt9nothrow_t",
                                     "_ZdlPv",
                                     "_ZdlPvm",
                                     "_ZdlPvRKSt9nothrow_t",
                                     "_ZdlPvSt11align_val_t",
                                     "_ZdlPvmSt11align_val_t",
                                     "_ZdlPvSt11align_val_tRKSt9nothrow_t",
                                     "_ZdaPv",
                                     "_ZdaPvm",
                                     "_ZdaPvRKSt9nothrow_t",
                                     "_ZdaPvSt11align_val_t",
                                     "_ZdaPvmSt11align_val_t",
                                     "_ZdaPvSt11align_val_tRKSt9nothrow_t"});

consteval size_t Operator(std::string_view name) {
  return std::find(kOperatorNames.begin(), kOperatorNames.end(), name) - kOperatorNames.begin();
}

enum class Operators : uint8_t { kUnknown, kUsual, kReplaced };
constinit std::atomic<Operators> operators = Operators::kUnknown;
constinit std::array<std::atomic<void*>, kOperatorNames.size()> next_operators = {};

bool IsUsualModule(const char* path) {
  return path == nullptr || path == ModuleOf(FindNext("malloc")) ||
         std::strstr(path, "libstdc++") != nullptr || std::strstr(path, "libc++") != nullptr;
}

// Before the other constructors: once they are redirected, the program's look like the probe's.
[[gnu::constructor(101), gnu::noinline]] void FindOperators() {
  if (operators != Operators::kUnknown) return;
  bool is_replaced = false;
  for (size_t i = 0; i < kOperatorNames.size(); ++i) {
    const char* name = kOperatorNames[i].data();
    next_operators[i] = FindNext(name);
    is_replaced |= IsDefinedEarlier(name) || !IsUsualModule(ModuleOf(next_operators[i]));
  }
  operators = is_replaced ? Operators::kReplaced : Operators::kUsual;
}

// Null if new and delete are just malloc and free. A program that has its own must keep all of
// them, and the probe then sees what they ask of malloc.
void* Replacement(size_t number) {
  if (operators.load(std::memory_order_acquire) == Operators::kUsual) return nullptr;
  FindOperators();
  return operators == Operators::kUsual ? nullptr : next_operators[number].load();
}

// A plugin of a C program has the standard library outside the global scope.
void* FindInStandardLibrary(const char* name) {
  for (const char* library : {"libstdc++.so.6", "libc++abi.so.1"}) {
    if (void* handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD)) return dlsym(handle, name);
  }
  return nullptr;
}

void* AllocateFor(size_t size) {
  return std::malloc(size);
}

void* AllocateFor(size_t size, align_val_t alignment) {
  void* block = nullptr;
  return posix_memalign(&block, std::max(static_cast<size_t>(alignment), sizeof(void*)), size) == 0
             ? block
             : nullptr;
}

void* AllocateFor(size_t size, const nothrow_t& /*tag*/) {
  return AllocateFor(size);
}

void* AllocateFor(size_t size, align_val_t alignment, const nothrow_t& /*tag*/) {
  return AllocateFor(size, alignment);
}

// After a failure, the real operator tries again, calls the program's handler and throws.
template <size_t kNumber, typename... Rest>
void* New(size_t size, Rest... rest) {
  void* next = Replacement(kNumber);
  if (next == nullptr) {
    if (void* const block = AllocateFor(size, rest...)) return block;
    next = std::get<kNumber>(next_operators);
  }
  if (next == nullptr) next = FindInStandardLibrary(kOperatorNames[kNumber].data());
  if (next != nullptr) return reinterpret_cast<void* (*)(size_t, Rest...)>(next)(size, rest...);
  if ((std::is_same_v<Rest, const nothrow_t&> || ...)) return nullptr;
  std::abort();
}

template <size_t kNumber, typename... Rest>
void Delete(void* block, Rest... rest) {
  static_assert(kNumber < kOperatorNames.size());
  void* const next = Replacement(kNumber);
  if (next == nullptr) return std::free(block);
  reinterpret_cast<void (*)(void*, Rest...)>(next)(block, rest...);
}

}  // namespace
}  // namespace tracelode::probe

using std::align_val_t;
using tracelode::probe::Delete;
using tracelode::probe::New;
using tracelode::probe::Operator;
using Nothrow = const std::nothrow_t&;

#pragma GCC visibility push(default)

void* operator new(size_t size) {
  return New<Operator("_Znwm")>(size);
}

void* operator new(size_t size, Nothrow tag) noexcept {
  return New<Operator("_ZnwmRKSt9nothrow_t"), Nothrow>(size, tag);
}

void* operator new(size_t size, align_val_t alignment) {
  return New<Operator("_ZnwmSt11align_val_t")>(size, alignment);
}

void* operator new(size_t size, align_val_t alignment, Nothrow tag) noexcept {
  return New<Operator("_ZnwmSt11align_val_tRKSt9nothrow_t"), align_val_t, Nothrow>(size, alignment,
                                                                                   tag);
}

void* operator new[](size_t size) {
  return New<Operator("_Znam")>(size);
}

void* operator new[](size_t size, Nothrow tag) noexcept {
  return New<Operator("_ZnamRKSt9nothrow_t"), Nothrow>(size, tag);
}

void* operator new[](size_t size, align_val_t alignment) {
  return New<Operator("_ZnamSt11align_val_t")>(size, alignment);
}

void* operator new[](size_t size, align_val_t alignment, Nothrow tag) noexcept {
  return New<Operator("_ZnamSt11align_val_tRKSt9nothrow_t"), align_val_t, Nothrow>(size, alignment,
                                                                                   tag);
}

void operator delete(void* block) noexcept {
  Delete<Operator("_ZdlPv")>(block);
}

void operator delete(void* block, size_t size) noexcept {
  Delete<Operator("_ZdlPvm")>(block, size);
}

void operator delete(void* block, Nothrow tag) noexcept {
  Delete<Operator("_ZdlPvRKSt9nothrow_t"), Nothrow>(block, tag);
}

void operator delete(void* block, align_val_t alignment) noexcept {
  Delete<Operator("_ZdlPvSt11align_val_t")>(block, alignment);
}

void operator delete(void* block, size_t size, align_val_t alignment) noexcept {
  Delete<Operator("_ZdlPvmSt11align_val_t")>(block, size, alignment);
}

void operator delete(void* block, align_val_t alignment, Nothrow tag) noexcept {
  Delete<Operator("_ZdlPvSt11align_val_tRKSt9nothrow_t"), align_val_t, Nothrow>(block, alignment,
                                                                                tag);
}

void operator delete[](void* block) noexcept {
  Delete<Operator("_ZdaPv")>(block);
}

void operator delete[](void* block, size_t size) noexcept {
  Delete<Operator("_ZdaPvm")>(block, size);
}

void operator delete[](void* block, Nothrow tag) noexcept {
  Delete<Operator("_ZdaPvRKSt9nothrow_t"), Nothrow>(block, tag);
}

void operator delete[](void* block, align_val_t alignment) noexcept {
  Delete<Operator("_ZdaPvSt11align_val_t")>(block, alignment);
}

void operator delete[](void* block, size_t size, align_val_t alignment) noexcept {
  Delete<Operator("_ZdaPvmSt11align_val_t")>(block, size, alignment);
}

void operator delete[](void* block, align_val_t alignment, Nothrow tag) noexcept {
  Delete<Operator("_ZdaPvSt11align_val_tRKSt9nothrow_t"), align_val_t, Nothrow>(block, alignment,
                                                                                tag);
}

#pragma GCC visibility pop
