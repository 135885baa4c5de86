// An arena allocator that reports to Tracelode.
//
//   tracelode record --heap=all -- ./arena
//   tracelode report trace.tlode --metric heap-total --inverted
//
// With --wait, it loads its defaults and then waits for 'tracelode record --heap=all --pid N'.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <tracelode/tracelode.h>

enum { kChunkBytes = 64 * 1024, kAlignment = 16 };

typedef struct Chunk {
  struct Chunk* older;
  size_t used;
  char bytes[kChunkBytes];
} Chunk;

typedef struct Arena {
  tracelode_heap heap;
  Chunk* newest;
} Arena;

char* Carve(Arena* arena, size_t size) {
  size = (size + kAlignment - 1) / kAlignment * kAlignment;
  if (size > kChunkBytes) abort();
  if (arena->newest == NULL || size > kChunkBytes - arena->newest->used) {
    Chunk* chunk = malloc(sizeof(Chunk));
    if (chunk == NULL) abort();
    TRACELODE_HEAP_ADD_POOL(&arena->heap, chunk);
    chunk->older = arena->newest;
    chunk->used = 0;
    arena->newest = chunk;
  }
  arena->newest->used += size;
  return arena->newest->bytes + arena->newest->used - size;
}

char* ArenaAllocate(Arena* arena, size_t size) {
  char* block = Carve(arena, size);
  TRACELODE_HEAP_ALLOCATE(&arena->heap, block, size);
  return memset(block, 0, size);
}

char* ArenaGrow(Arena* arena, char* old_block, size_t old_size, size_t size) {
  char* block = Carve(arena, size);
  TRACELODE_HEAP_RESIZE(&arena->heap, old_block, block, size);
  return memcpy(block, old_block, old_size);
}

// Its room comes back at the next reset.
void ArenaFree(Arena* arena, char* block) {
  TRACELODE_HEAP_FREE(&arena->heap, block);
}

void ArenaReset(Arena* arena) {
  TRACELODE_HEAP_RESET(&arena->heap);
  while (arena->newest != NULL) {
    Chunk* older = arena->newest->older;
    free(arena->newest);
    arena->newest = older;
  }
}

static Arena cache = {{"cache", &tracelode_malloc_heap, 0}, NULL};

// 4,000 bytes.
char* LoadDefaults(void) {
  return ArenaAllocate(&cache, 4000);
}

// 1,280 bytes.
void ParseHeaders(Arena* arena) {
  for (int header = 0; header < 20; ++header) ArenaAllocate(arena, 64);
}

// 15,000 bytes in all, of which 8,000 stay.
void ReadBody(Arena* arena) {
  char* body = ArenaAllocate(arena, 1000);
  for (size_t size = 1000; size < 8000; size *= 2) body = ArenaGrow(arena, body, size, 2 * size);
}

// The leak: 3,000 bytes.
void CacheResponse(void) {
  ArenaAllocate(&cache, 3000);
}

void HandleRequest(int number) {
  Arena arena = {{"request", &tracelode_malloc_heap, 0}, NULL};
  TRACELODE_BEGIN_WITH("request", tracelode_int("number", number), tracelode_text("path", "/café"));
  ParseHeaders(&arena);
  ReadBody(&arena);
  CacheResponse();
  ArenaReset(&arena);
  TRACELODE_END_WITH("request", tracelode_bool("cached", 1), tracelode_double("quality", 0.5));
  TRACELODE_COUNT("requests", number);
  TRACELODE_COUNT_BYTES("cached", 3000 * (int64_t)number);
}

void AwaitRecording(void) {
  const struct timespec nap = {0, 10 * 1000 * 1000};
  puts("waiting for a recording");
  fflush(stdout);
  while (!TRACELODE_IS_ON(TRACELODE_HEAPS)) nanosleep(&nap, NULL);
  // The recorder turns the library on a moment before it follows the threads.
  for (int count = 0; count < 30; ++count) nanosleep(&nap, NULL);
}

int main(int argc, char** argv) {
  tracelode_start(NULL);
  char* defaults = LoadDefaults();
  if (argc > 1 && strcmp(argv[1], "--wait") == 0) AwaitRecording();
  ArenaFree(&cache, defaults);
  for (int number = 1; number <= 100; ++number) HandleRequest(number);
  TRACELODE_MARK("done");
  return 0;
}
