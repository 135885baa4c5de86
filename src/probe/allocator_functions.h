#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

// The functions of allocators that the probe can wrap, and what their arguments mean.
namespace tracelode::probe {

struct AllocatorFunction {
  enum class Effect : uint8_t {
    kAllocates,
    kAllocatesInto,  // As posix_memalign.
    kCopiesText,
    kFrees,
    kReallocates,
    kResizes,  // As xallocx, which returns the size that the block now has.
  };
  static constexpr size_t kMostArguments = 5;
  static constexpr uint8_t kNone = kMostArguments;

  const char* name = nullptr;
  Effect effect = Effect::kAllocates;
  // The positions of arguments.
  uint8_t old_block = kNone;
  uint8_t size = kNone;
  uint8_t count = kNone;
};

namespace shapes {

using Effect = AllocatorFunction::Effect;

constexpr AllocatorFunction Malloc(const char* name, uint8_t size = 0) {
  return {.name = name, .size = size};
}
constexpr AllocatorFunction Memalign(const char* name) {
  return Malloc(name, 1);
}
constexpr AllocatorFunction PosixMemalign(const char* name) {
  return {.name = name, .effect = Effect::kAllocatesInto, .size = 2};
}
constexpr AllocatorFunction Calloc(const char* name) {
  return {.name = name, .size = 1, .count = 0};
}
constexpr AllocatorFunction Strdup(const char* name) {
  return {.name = name, .effect = Effect::kCopiesText};
}
constexpr AllocatorFunction Free(const char* name) {
  return {.name = name, .effect = Effect::kFrees, .old_block = 0};
}
constexpr AllocatorFunction Realloc(const char* name) {
  return {.name = name, .effect = Effect::kReallocates, .old_block = 0, .size = 1};
}
constexpr AllocatorFunction ReallocArray(const char* name) {
  return {.name = name, .effect = Effect::kReallocates, .old_block = 0, .size = 2, .count = 1};
}
constexpr AllocatorFunction Resize(const char* name) {
  return {.name = name, .effect = Effect::kResizes, .old_block = 0, .size = 1};
}
// For one that takes an arena before its other arguments.
constexpr AllocatorFunction InArena(AllocatorFunction function) {
  for (uint8_t* position : {&function.old_block, &function.size, &function.count}) {
    if (*position != AllocatorFunction::kNone) ++*position;
  }
  return function;
}

// mimalloc's mi_heap_ functions are left out, since mi_heap_destroy frees blocks without naming
// them.
// clang-format off
constexpr std::array kAll = {
    // C and C++.
    Free("free"), Free("cfree"), Free("free_sized"), Free("free_aligned_sized"),
    Realloc("realloc"), ReallocArray("reallocarray"),
    Malloc("malloc"), Malloc("valloc"), Malloc("pvalloc"), Calloc("calloc"),
    Memalign("memalign"), Memalign("aligned_alloc"), PosixMemalign("posix_memalign"),
    Strdup("strdup"), Strdup("strndup"),
    Free("_ZdlPv"), Free("_ZdlPvm"), Free("_ZdlPvRKSt9nothrow_t"), Free("_ZdlPvSt11align_val_t"),
    Free("_ZdlPvmSt11align_val_t"), Free("_ZdlPvSt11align_val_tRKSt9nothrow_t"),
    Free("_ZdaPv"), Free("_ZdaPvm"), Free("_ZdaPvRKSt9nothrow_t"), Free("_ZdaPvSt11align_val_t"),
    Free("_ZdaPvmSt11align_val_t"), Free("_ZdaPvSt11align_val_tRKSt9nothrow_t"),
    Malloc("_Znwm"), Malloc("_ZnwmRKSt9nothrow_t"), Malloc("_ZnwmSt11align_val_t"),
    Malloc("_ZnwmSt11align_val_tRKSt9nothrow_t"),
    Malloc("_Znam"), Malloc("_ZnamRKSt9nothrow_t"), Malloc("_ZnamSt11align_val_t"),
    Malloc("_ZnamSt11align_val_tRKSt9nothrow_t"),

    // Firefox.
    InArena(Free("moz_arena_free")), InArena(Realloc("moz_arena_realloc")),
    InArena(Malloc("moz_arena_malloc")), InArena(Calloc("moz_arena_calloc")),
    InArena(Memalign("moz_arena_memalign")),
    Realloc("moz_xrealloc"), Malloc("moz_xmalloc"), Calloc("moz_xcalloc"),
    Memalign("moz_xmemalign"), Malloc("moz_xmemdup", 1),
    Strdup("moz_xstrdup"), Strdup("moz_xstrndup"),

    // jemalloc.
    Free("dallocx"), Free("sdallocx"), Realloc("rallocx"), Resize("xallocx"), Malloc("mallocx"),

    // mimalloc.
    Free("mi_free"), Free("mi_cfree"), Free("mi_free_size"), Free("mi_free_aligned"),
    Free("mi_free_size_aligned"),
    Realloc("mi_realloc"), Realloc("mi_reallocf"), Realloc("mi_expand"), Realloc("mi__expand"),
    Realloc("mi_realloc_aligned"), Realloc("mi_realloc_aligned_at"), Realloc("mi_new_realloc"),
    Realloc("mi_rezalloc"), Realloc("mi_rezalloc_aligned"), Realloc("mi_rezalloc_aligned_at"),
    ReallocArray("mi_reallocn"), ReallocArray("mi_reallocarray"), ReallocArray("mi_new_reallocn"),
    ReallocArray("mi_recalloc"), ReallocArray("mi_recalloc_aligned"),
    ReallocArray("mi_recalloc_aligned_at"), ReallocArray("mi_aligned_recalloc"),
    ReallocArray("mi_aligned_offset_recalloc"),
    Malloc("mi_malloc"), Malloc("mi_malloc_small"), Malloc("mi_malloc_aligned"),
    Malloc("mi_malloc_aligned_at"), Malloc("mi_zalloc"), Malloc("mi_zalloc_small"),
    Malloc("mi_zalloc_aligned"), Malloc("mi_zalloc_aligned_at"), Malloc("mi_valloc"),
    Malloc("mi_pvalloc"), Malloc("mi_new"), Malloc("mi_new_nothrow"), Malloc("mi_new_aligned"),
    Malloc("mi_new_aligned_nothrow"),
    Calloc("mi_calloc"), Calloc("mi_calloc_aligned"), Calloc("mi_calloc_aligned_at"),
    Calloc("mi_mallocn"), Calloc("mi_new_n"),
    Memalign("mi_memalign"), Memalign("mi_aligned_alloc"), PosixMemalign("mi_posix_memalign"),
    Strdup("mi_strdup"), Strdup("mi_strndup")};
// clang-format on

}  // namespace shapes

inline constexpr auto kAllocatorFunctions = shapes::kAll;

}  // namespace tracelode::probe
