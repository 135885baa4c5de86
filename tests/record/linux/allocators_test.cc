#include "support/record/recorded.h"

// Allocators that the probe reaches by rewriting the dynamic linker's tables.
namespace tracelode::test {
namespace {

using testing::HasSubstr;

int64_t BytesIn(const Files& trace, const std::string& metric, const std::string& function) {
  return WeightOf(trace.Folded({"--metric", metric}), {function + ">$"});
}

// It reuses the block that was freed last. A block of any other allocator ends the program.
constexpr const char* kOwnAllocator = R"(
  #include <stdlib.h>
  #include <string.h>
  static _Alignas(16) char arena[1 << 28];
  static size_t used;
  static size_t* spare;
  void* malloc(size_t size) {
    size_t* block = spare;
    if (block && block[-1] >= size) return spare = 0, block;
    block = (size_t*)(arena + used) + 2;
    used += 16 + (size + 15) / 16 * 16;
    block[-1] = size;
    return block;
  }
  void free(void* block) {
    if (block && (size_t)((char*)block - arena) > sizeof arena) abort();
    if (block) spare = block;
  }
  void* calloc(size_t count, size_t size) { return memset(malloc(count * size), 0, count * size); }
  void* realloc(void* old, size_t size) {
    void* block = malloc(size);
    if (old) memcpy(block, old, ((size_t*)old)[-1] < size ? ((size_t*)old)[-1] : size);
    free(old);
    return block;
  })";

constexpr const char* kLibrary = R"(
  #include <stdlib.h>
  void (*release)(void*) = free;
  __attribute__((constructor)) void Construct(void) { malloc(500); }
  void Keep(void) { malloc(1000); calloc(2, 1000); realloc(malloc(7), 4000); }
  void Drop(void) { free(malloc(100)); release(malloc(200)); }
  void* Lend(size_t size) { return malloc(size); }
  void Churn(void) { for (int i = 0; i < 1000000; ++i) free(malloc(100)); })";

class OwnMalloc : public Recorded {
 public:
  // `body` is that of main(), where Call(name) gives a function of the library.
  OwnMalloc(const std::string& allocator, const std::string& body, const std::string& flags) {
    Write("library.c", kLibrary);
    Write("allocator.c", allocator);
    Write("main.c", R"(
      #include <dlfcn.h>
      #include <stdlib.h>
      #define Call(name) ((void* (*)(size_t))dlsym(dlopen("library.so", RTLD_LAZY), #name))
      int main(void) {)" +
                        body + "}");
    Shell("gcc -w -fno-builtin -shared -fPIC library.c -o library.so " + flags +
          " && gcc -w -fno-builtin -rdynamic main.c allocator.c -Wl,-rpath,'$ORIGIN' -o app " +
          flags);
  }
};

TEST(RecordAllocators, LibrariesOfAProgramWithItsOwnMalloc) {
  for (const char* flags : {"-Wl,-z,lazy,--hash-style=sysv", "-Wl,-z,now,-z,noseparate-code"}) {
    OwnMalloc trace(kOwnAllocator, "Call(Keep)(0); Call(Drop)(0); strdup(\"123456\");", flags);
    ASSERT_EQ(trace.Record({"--heap=all", "--", "./app"}), 0) << trace.Log();
    EXPECT_EQ(BytesIn(trace, "heap-live", "Construct"), 500) << flags;
    EXPECT_EQ(BytesIn(trace, "heap-live", "main>Keep"), 7000) << flags;
    EXPECT_EQ(BytesIn(trace, "heap-live", "main"), 7) << flags;
    EXPECT_EQ(BytesIn(trace, "heap-total", "Drop"), 300) << flags;
    EXPECT_EQ(BytesIn(trace, "heap-live", "Drop"), 0) << flags;
    EXPECT_THAT(trace.Log(), HasSubstr("a block that the program itself frees stays live"));
    EXPECT_EQ(trace.Problems()["own_malloc"], 1);
  }
}

TEST(RecordAllocators, AFreeInsideTheProgramShowsWhenTheAddressIsUsedAgain) {
  OwnMalloc trace(kOwnAllocator,
                  "void* (*lend)(size_t) = Call(Lend); free(lend(1 << 27)); lend(1);", "");
  for (const char* option : {"--heap=1M", "--heap=all"}) {
    ASSERT_EQ(trace.Record({option, "--", "./app"}), 0) << trace.Log();
    EXPECT_LT(BytesIn(trace, "heap-live", "Lend"), 1 << 27) << option;
    EXPECT_GE(trace.Problems()["missed_frees"], 1) << option;
  }
}

TEST(RecordAllocators, AMallocThatForwardsCountsOnce) {
  OwnMalloc trace(R"(
    #define _GNU_SOURCE
    #include <dlfcn.h>
    #include <stddef.h>
    void* malloc(size_t size) {
      static void* (*next)(size_t);
      if (!next) next = dlsym(RTLD_NEXT, "malloc");
      return next(size);
    })",
                  "Call(Churn)(0);", "");
  ASSERT_EQ(trace.Record({"--heap=4k", "--", "./app"}), 0) << trace.Log();
  // The standard deviation is 0.64 million.
  EXPECT_THAT(WeightOf(trace.Folded({"--metric", "heap-total"}), {"Churn"}),
              IsWithin(4'000'000, 100'000'000));
}

// The sizes are powers of two, so a sum tells which block is missing.
void ExpectFamily(const std::string& library, const std::string& source, int64_t bytes) {
  Recorded trace;
  trace.Write("a.c", source + R"(
    void Keep(void) { Use(0); }
    void Drop(void) { Use(1); }
    int main(void) { Keep(); Drop(); })");
  trace.Shell("gcc -w -fno-builtin a.c -o app -l:" + library);
  // Behind the probe, and before it.
  for (const std::string& preload : {std::string(), library}) {
    ASSERT_EQ(trace.Record({"--heap=all", "--", "sh", "-c",
                            "LD_PRELOAD=" + preload + ":$LD_PRELOAD exec ./app"}),
              0);
    EXPECT_EQ(BytesIn(trace, "heap-live", "Keep>Use"), bytes) << preload;
    EXPECT_EQ(BytesIn(trace, "heap-live", "Drop>Use"), 0) << preload;
    for (const char* kind : {"own_malloc", "missed_frees", "probe_bypassed"})
      EXPECT_FALSE(trace.Problems().contains(kind)) << kind;
  }
}

TEST(RecordAllocators, JemallocsOwnFunctions) {
  ExpectFamily("libjemalloc.so.2", R"(
    void *mallocx(long, int), *rallocx(void*, long, int), *malloc(long);
    void Use(int frees) {
      void *a = mallocx(1, 0), *b = rallocx(mallocx(3, 0), 2048, 0), *c = malloc(4);
      void *shrunk = mallocx(1000, 0), *stuck = mallocx(8, 0);
      xallocx(shrunk, 1024L, 0L, 0);
      xallocx(stuck, 1L << 20, 0L, 0);
      if (frees) free(a), sdallocx(b, 2048L, 0), dallocx(c, 0), free(shrunk), free(stuck);
    })",
               1 + 2048 + 4 + 1024 + 8);
}

TEST(RecordAllocators, MimallocsOwnFunctions) {
  ExpectFamily("libmimalloc.so.2", R"(
    void *mi_malloc(long), *mi_strdup(char*), *mi_calloc(long, long), *mi_realloc(void*, long),
        *mi_zalloc_aligned(long, long), *mi_reallocn(void*, long, long), *mi_new(long),
        *mi_memalign(long, long), *malloc(long);
    void Use(int frees) {
      void* blocks[] = {mi_malloc(1), mi_strdup("a"), mi_calloc(2, 2), mi_realloc(malloc(3), 8),
                        mi_zalloc_aligned(16, 64), mi_reallocn(mi_malloc(3), 4, 8), mi_new(64),
                        mi_memalign(32, 128), 0};
      mi_posix_memalign(&blocks[8], 64L, 256L);
      for (int i = 0; frees && i < 9; ++i) i % 2 ? free(blocks[i]) : mi_free(blocks[i]);
    })",
               511);
}

TEST(RecordAllocators, AProgramFindsNoAllocatorThatItLacks) {
  Recorded trace;
  trace.Write("a.c", R"(
    __attribute__((weak)) void mallocx(void), sdallocx(void), mi_free(void), moz_xmalloc(void);
    int main(void) { return mallocx || sdallocx || mi_free || moz_xmalloc; })");
  trace.Shell("gcc -fPIC a.c -o app");
  EXPECT_EQ(trace.Record({"--heap", "--", "./app"}), 0);
}

}  // namespace
}  // namespace tracelode::test
