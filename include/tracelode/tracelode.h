// Tells Tracelode, and on Windows any ETW tool, about generated code, custom heaps, markers and
// counters. docs/guides/instrumenting.md is its manual. It is C99 and C++11.
//
// Use the TRACELODE_ macros. While nothing records, each costs one load and a branch, and evaluates
// no argument. Any thread may use them. They take no lock, never allocate, leave errno alone, and
// keep no pointer. Texts are UTF-8.
#ifndef TRACELODE_TRACELODE_H_
#define TRACELODE_TRACELODE_H_

#include <stddef.h>
#include <stdint.h>

// Each program or shared library has its own copy of the library, and exports none of it.
#if defined(__GNUC__) && !defined(_WIN32)
#define TRACELODE_API __attribute__((visibility("hidden")))
#else
#define TRACELODE_API
#endif

// Keeps GCC from warning that a fresh block is not initialised.
#if defined(__GNUC__) && __GNUC__ >= 11
#define TRACELODE_UNREAD(argument) __attribute__((access(none, argument)))
#else
#define TRACELODE_UNREAD(argument)
#endif

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C.

// Turning on and off

// What a recording can ask for.
enum { TRACELODE_CODE = 1, TRACELODE_HEAPS = 2, TRACELODE_MARKERS = 4, TRACELODE_COUNTERS = 8 };

typedef struct tracelode_state {
  unsigned enabled;      // Those four bits. 0 while nothing records.
  size_t heap_interval;  // The mean bytes between samples that the recorder wants; 0 for all.
  // Regular expressions. If there are any, only pages whose whole URL matches one need to report.
  const char* const* url_filters;
  size_t url_filter_count;
} tracelode_state;

// Either callback may be null. They run one at a time, inside tracelode_start() or on another
// thread, and must not call tracelode_start() or tracelode_stop().
typedef struct tracelode_host {
  // The state lasts until it returns.
  void (*on_change)(const tracelode_state* state, void* context);
  // Calls tracelode_list_source() and tracelode_list_code() for all that exists, and lets no code
  // change meanwhile.
  void (*list_code)(void* context);
  void* context;
  struct tracelode_host* next;  // The library's own.
} tracelode_host;

// Lets recordings reach this process, and returns 0 if that failed. `host` may be null, and must
// otherwise last until tracelode_stop(). Several hosts can share the library.
//
// On Linux it starts a thread. A forked child goes on reporting to a recording that is under way;
// to hear of that one's end and of later ones, it must call this again.
TRACELODE_API int tracelode_start(tracelode_host* host);

// No callback of `host` runs once it has returned. It is needed only before the host or the library
// goes away, not before an exit.
TRACELODE_API void tracelode_stop(tracelode_host* host);

TRACELODE_API extern unsigned tracelode_enabled_bits;

#ifdef __GNUC__
#define TRACELODE_IS_ON(what) \
  __builtin_expect((__atomic_load_n(&tracelode_enabled_bits, __ATOMIC_RELAXED) & (what)) != 0, 0)
#else
#define TRACELODE_IS_ON(what) ((*(const volatile unsigned*)&tracelode_enabled_bits & (what)) != 0)
#endif

#define TRACELODE_IF_ON(what, ...) \
  do {                             \
    if (TRACELODE_IS_ON(what)) {   \
      __VA_ARGS__;                 \
    }                              \
  } while (0)

// Generated code

typedef struct tracelode_source {
  uint64_t id;  // Not 0, and unique among the loaded sources.
  const char* url;
} tracelode_source;

typedef enum tracelode_kind {
  TRACELODE_JS,
  TRACELODE_WASM,
  TRACELODE_REGEXP,
  TRACELODE_STUB
} tracelode_kind;

typedef enum tracelode_tier {
  TRACELODE_NO_TIER,
  TRACELODE_INTERPRETER,
  TRACELODE_BASELINE,
  TRACELODE_OPTIMIZED
} tracelode_tier;

typedef struct tracelode_code {
  const void* start;
  size_t size;
  const char* name;  // The same in every tier.
  tracelode_kind kind;
  tracelode_tier tier;
  const tracelode_source* source;  // May be null.
  uint32_t line;                   // Both count from 1; 0 is unknown.
  uint32_t column;
} tracelode_code;

TRACELODE_API void tracelode_source_load(const tracelode_source* source);
TRACELODE_API void tracelode_source_unload(const tracelode_source* source);
TRACELODE_API void tracelode_code_load(const tracelode_code* code);
TRACELODE_API void tracelode_code_move(const void* old_start, const tracelode_code* code);
TRACELODE_API void tracelode_code_unload(const tracelode_code* code);

// Report a source before its code, code before it runs, and an unload before the addresses are used
// again.
#define TRACELODE_SOURCE_LOAD(...) \
  TRACELODE_IF_ON(TRACELODE_CODE, tracelode_source_load(__VA_ARGS__))
#define TRACELODE_SOURCE_UNLOAD(...) \
  TRACELODE_IF_ON(TRACELODE_CODE, tracelode_source_unload(__VA_ARGS__))
#define TRACELODE_CODE_LOAD(...) TRACELODE_IF_ON(TRACELODE_CODE, tracelode_code_load(__VA_ARGS__))
#define TRACELODE_CODE_MOVE(old_start, ...) \
  TRACELODE_IF_ON(TRACELODE_CODE, tracelode_code_move(old_start, __VA_ARGS__))
#define TRACELODE_CODE_UNLOAD(...) \
  TRACELODE_IF_ON(TRACELODE_CODE, tracelode_code_unload(__VA_ARGS__))

// Only while list_code runs, but from any thread.
TRACELODE_API void tracelode_list_source(const tracelode_source* source);
TRACELODE_API void tracelode_list_code(const tracelode_code* code);

// Heaps

// Its address tells it from others. Reports add up the heaps that have one name.
typedef struct tracelode_heap {
  const char* name;
  const struct tracelode_heap* parent;  // Where its pools come from. May be null.
  // 0 if every block is reported. Otherwise the allocator samples, and reports a block with the
  // chance 1 - exp(-size / sample_interval), giving its true size.
  size_t sample_interval;
} tracelode_heap;

// As a parent: the heap of malloc() and operator new.
TRACELODE_API extern const tracelode_heap tracelode_malloc_heap;

TRACELODE_API TRACELODE_UNREAD(2) void tracelode_heap_allocate(const tracelode_heap* heap,
                                                               const void* block, size_t size);
TRACELODE_API TRACELODE_UNREAD(2)
    TRACELODE_UNREAD(3) void tracelode_heap_resize(const tracelode_heap* heap,
                                                   const void* old_block, const void* block,
                                                   size_t size);
TRACELODE_API TRACELODE_UNREAD(2) void tracelode_heap_free(const tracelode_heap* heap,
                                                           const void* block);
TRACELODE_API void tracelode_heap_reset(const tracelode_heap* heap);
TRACELODE_API TRACELODE_UNREAD(2) void tracelode_heap_add_pool(const tracelode_heap* heap,
                                                               const void* parent_block);

// Report a free or a resize before another thread can get the old address.
#define TRACELODE_HEAP_ALLOCATE(heap, block, size) \
  TRACELODE_IF_ON(TRACELODE_HEAPS, tracelode_heap_allocate(heap, block, size))
#define TRACELODE_HEAP_RESIZE(heap, old_block, block, size) \
  TRACELODE_IF_ON(TRACELODE_HEAPS, tracelode_heap_resize(heap, old_block, block, size))
#define TRACELODE_HEAP_FREE(heap, block) \
  TRACELODE_IF_ON(TRACELODE_HEAPS, tracelode_heap_free(heap, block))
// Frees all its blocks.
#define TRACELODE_HEAP_RESET(heap) TRACELODE_IF_ON(TRACELODE_HEAPS, tracelode_heap_reset(heap))
// Says that a block of the parent, at the address that the parent returned, is there to be carved
// up. Where both heaps are selected, it is then not counted.
#define TRACELODE_HEAP_ADD_POOL(heap, parent_block) \
  TRACELODE_IF_ON(TRACELODE_HEAPS, tracelode_heap_add_pool(heap, parent_block))

// Markers and counters

typedef enum tracelode_type {
  TRACELODE_INT,
  TRACELODE_DOUBLE,
  TRACELODE_BOOL,
  TRACELODE_TEXT
} tracelode_type;

typedef struct tracelode_field {
  const char* key;
  tracelode_type type;
  union {
    int64_t integer;  // Also a truth value.
    double real;
    const char* text;
  } value;
} tracelode_field;

static inline tracelode_field tracelode_int(const char* key, int64_t value) {
  const tracelode_field field = {key, TRACELODE_INT, {value}};
  return field;
}

static inline tracelode_field tracelode_bool(const char* key, int value) {
  const tracelode_field field = {key, TRACELODE_BOOL, {value != 0}};
  return field;
}

static inline tracelode_field tracelode_double(const char* key, double value) {
  tracelode_field field = {key, TRACELODE_DOUBLE, {0}};
  field.value.real = value;
  return field;
}

static inline tracelode_field tracelode_text(const char* key, const char* value) {
  tracelode_field field = {key, TRACELODE_TEXT, {0}};
  field.value.text = value;
  return field;
}

typedef enum tracelode_phase {
  TRACELODE_PHASE_INSTANT,
  TRACELODE_PHASE_BEGIN,
  TRACELODE_PHASE_END
} tracelode_phase;

// An end closes the latest open interval with its name and track. Track 0 is the calling thread;
// any other number lets an interval end on another thread.
TRACELODE_API void tracelode_marker(tracelode_phase phase, const char* name, uint64_t track,
                                    const tracelode_field* fields, size_t field_count);
TRACELODE_API void tracelode_counter(const char* name, int64_t value, int is_bytes);

#define TRACELODE_MARKER(phase, name, track) \
  TRACELODE_IF_ON(TRACELODE_MARKERS, tracelode_marker(phase, name, track, NULL, 0))
#define TRACELODE_MARKER_WITH(phase, name, track, ...)                                         \
  TRACELODE_IF_ON(TRACELODE_MARKERS, const tracelode_field tracelode_fields[] = {__VA_ARGS__}; \
                  tracelode_marker(phase, name, track, tracelode_fields,                       \
                                   sizeof(tracelode_fields) / sizeof(tracelode_field)))

#define TRACELODE_MARK(name) TRACELODE_MARKER(TRACELODE_PHASE_INSTANT, name, 0)
#define TRACELODE_BEGIN(name) TRACELODE_MARKER(TRACELODE_PHASE_BEGIN, name, 0)
#define TRACELODE_END(name) TRACELODE_MARKER(TRACELODE_PHASE_END, name, 0)

// As in TRACELODE_MARK_WITH("gc", tracelode_int("freed", bytes), tracelode_text("why", why)).
#define TRACELODE_MARK_WITH(name, ...) \
  TRACELODE_MARKER_WITH(TRACELODE_PHASE_INSTANT, name, 0, __VA_ARGS__)
#define TRACELODE_BEGIN_WITH(name, ...) \
  TRACELODE_MARKER_WITH(TRACELODE_PHASE_BEGIN, name, 0, __VA_ARGS__)
#define TRACELODE_END_WITH(name, ...) \
  TRACELODE_MARKER_WITH(TRACELODE_PHASE_END, name, 0, __VA_ARGS__)

// The value that the counter has from now on.
#define TRACELODE_COUNT(name, value) \
  TRACELODE_IF_ON(TRACELODE_COUNTERS, tracelode_counter(name, value, 0))
#define TRACELODE_COUNT_BYTES(name, value) \
  TRACELODE_IF_ON(TRACELODE_COUNTERS, tracelode_counter(name, value, 1))

// NOLINTEND(modernize-*,readability-identifier-naming)

#ifdef __cplusplus
}
#endif

#endif  // TRACELODE_TRACELODE_H_
