// Programs whose allocations are known. The first argument chooses one.
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string_view>

#include "spin.h"

#ifdef HAS_OWN_MALLOC
extern "C" void* __libc_malloc(size_t size);
extern "C" void* malloc(size_t size) noexcept {
  return __libc_malloc(size);
}
#endif

#ifdef HAS_OWN_NEW
// Its blocks would crash free(), and malloc's would fail its check.
constexpr size_t kHeaderSize = 16;

void* operator new(size_t size) {
  auto* block = static_cast<char*>(std::malloc(size + kHeaderSize));
  std::memset(block, 'H', kHeaderSize);
  return block + kHeaderSize;
}

void operator delete(void* block) noexcept {
  char* start = static_cast<char*>(block) - kHeaderSize;
  if (start[0] != 'H') std::abort();
  std::free(start);
}

void operator delete(void* block, size_t /*size*/) noexcept {
  operator delete(block);
}
#endif

// Keeps the compiler from removing an allocation.
template <typename Block>
Block* Used(Block* block) {
  asm volatile("" : "+r"(block) : : "memory");
  return block;
}

KEEP void Leak(int count) {
  for (int i = 0; i < count; ++i) Used(std::malloc(10'000));
}

// The low eight bits of `path` choose one of 256 stacks.
KEEP void Descend(unsigned path, int depth, size_t size) {
  if (depth == 0) {
    std::free(Used(std::malloc(size)));
  } else if (path % 2 == 0) {
    Descend(path / 2, depth - 1, size);
    asm volatile("nop");
  } else {
    Descend(path / 2, depth - 1, size);
    asm volatile("nop; nop");
  }
}

// Each of 241 sizes from 16 to 256 on each of 256 stacks, then round again. With the frames around
// it, a stack is 20 deep.
KEEP void Churn(unsigned count) {
  for (unsigned i = 0; i < count; ++i) Descend(i % 256, 14, 16 + i % 241);
}

// The same, but with only 16 sizes, and as cheaply as it can be done.
KEEP void Pairs(unsigned count) {
  for (unsigned i = 0; i < count; ++i) Descend(i % 256, 14, 16 + i / 256 % 16 * 16);
}

constexpr unsigned kOneRound = 241 * 256;

KEEP void* ChurnInThread(void* count) {
  Churn(*static_cast<unsigned*>(count));
  return nullptr;
}

KEEP void LeakAmidChurn(unsigned count) {
  std::array<pthread_t, 2> threads{};
  for (pthread_t& thread : threads) pthread_create(&thread, nullptr, ChurnInThread, &count);
  for (int i = 0; i < 100; ++i) {
    Leak(10);
    usleep(500);
  }
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
}

struct alignas(256) Aligned {
  std::array<char, 512> bytes;
};

// 1 + 2 + 4 + … + 32768 bytes, in 16 blocks, so the sum tells which is missing.
KEEP void EveryFunction(bool frees) {
  void* aligned = nullptr;
  if (posix_memalign(&aligned, 64, 64) != 0) std::abort();
  const std::array<void*, 11> blocks = {strndup("text", 0),
                                        strdup("a"),
                                        std::malloc(4),
                                        std::calloc(2, 4),
                                        std::realloc(Used(std::malloc(3)), 16),
                                        reallocarray(nullptr, 4, 8),
                                        aligned,
                                        aligned_alloc(128, 128),
                                        memalign(32, 256),
                                        valloc(1024),
                                        pvalloc(4000)};
  auto* object = Used(new Aligned);
  auto* array = Used(new char[2048]);
  auto* unthrown = Used(new (std::nothrow) std::array<char, 8192>);
  auto* aligned_array = Used(new (std::nothrow) Aligned[32]);
  auto* plain = Used(new std::array<char, 32768>);
  for (void* block : blocks) Used(block);
  if (!frees) return;
  for (void* block : blocks) std::free(block);
  delete object;
  delete[] array;
  delete unthrown;
  delete[] aligned_array;
  delete plain;
}

KEEP void KeepAll() {
  EveryFunction(false);
}

KEEP void FreeAll() {
  EveryFunction(true);
}

// The block must stay live, and errno and the exception must be the allocator's.
KEEP void FailToGrow(size_t impossible) {
  errno = 0;
  if (std::realloc(Used(std::malloc(777)), impossible) != nullptr || errno != ENOMEM) std::abort();
  if (Used(new (std::nothrow) char[impossible]) != nullptr) std::abort();
  try {
    Used(new char[impossible]);
    std::abort();
  } catch (const std::bad_alloc&) {
    Leak(1);
  }
}

KEEP int LeakInCompare(const void* /*a*/, const void* /*b*/) {
  Leak(1);
  return 0;
}

KEEP void LeakInHandler(int /*number*/) {
  Leak(2);
}

KEEP void LeakDeep(int depth) {
  if (depth == 0) {
    Leak(3);
  } else {
    LeakDeep(depth - 1);
  }
  asm volatile("");
}

KEEP void OddStacks() {
  std::array<int, 2> numbers = {2, 1};
  qsort(numbers.data(), numbers.size(), sizeof(int), LeakInCompare);
  static_cast<void>(std::signal(SIGUSR1, LeakInHandler));
  static_cast<void>(std::raise(SIGUSR1));
  LeakDeep(600);
}

// The second is likely to get the addresses of the first.
KEEP void LeakInPlugins() {
  for (const char* name : {"./first.so", "./second.so"}) {
    void* plugin = dlopen(name, RTLD_NOW);
    reinterpret_cast<void (*)(void (*)(int))>(dlsym(plugin, "CallBack"))(Leak);
    dlclose(plugin);
  }
}

// Forks while two threads are inside the allocator.
KEEP void ForkAndExec(const char* program) {
  unsigned count = kOneRound;
  std::array<pthread_t, 2> threads{};
  for (pthread_t& thread : threads) pthread_create(&thread, nullptr, ChurnInThread, &count);
  void* inherited = Used(std::malloc(100));
  for (int child = 0; child < 10; ++child) {
    if (fork() != 0) continue;
    std::free(inherited);
    Leak(2);
    execl(program, program, "leak", "5", nullptr);
  }
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
  while (wait(nullptr) > 0) Leak(1);
}

KEEP void LeakInNewPlugin() {
  Leak(100);
  reinterpret_cast<void (*)(void (*)(int))>(dlsym(dlopen("./first.so", RTLD_NOW), "CallBack"))(
      [](int) { Leak(1000); });
}

// The first call of each function, and a small stack, must work as they do without the probe.
KEEP void* FirstCalls(void* /*nothing*/) {
  std::array<char, 8000> locals{};
  Used(locals.data());
  if (dlopen("./missing.so", RTLD_NOW) != nullptr) std::abort();
  FreeAll();
  if (dlerror() == nullptr) std::abort();
  return nullptr;
}

void OnSmallStack(void* (*function)(void*)) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 20 << 10);
  pthread_t thread = {};
  pthread_create(&thread, &attributes, function, nullptr);
  pthread_join(thread, nullptr);
}

void ForkWithoutDescriptors() {
  const rlimit none = {};
  setrlimit(RLIMIT_NOFILE, &none);
  if (fork() == 0) Leak(1);
  wait(nullptr);
}

KEEP void FreeBySize() {
  const auto release =
      reinterpret_cast<void (*)(void*, size_t, int)>(dlsym(RTLD_DEFAULT, "sdallocx"));
  if (release != nullptr) release(Used(std::malloc(5000)), 5000, 0);
}

KEEP void Grow() {
  constexpr size_t kPage = 4096;
  constexpr size_t kSize = size_t{64} << 20;
  auto* block = static_cast<char*>(Used(std::malloc(2 * kSize)));
  for (size_t at = 0; at < kSize; at += kPage) {
    Used(block)[at] = 1;
    for (int step = 0; step < 20'000; ++step) asm volatile("");
  }
}

KEEP void StayLevel() {
  Spin(0.4);
}

void* GrowAndStay(void* /*nothing*/) {
  StayLevel();
  Grow();
  StayLevel();
  return nullptr;
}

// Each child exits while its other thread is inside the allocator, and so inside the probe.
KEEP void EndBusyChildren() {
  for (int child = 0; child < 20; ++child) {
    const pid_t pid = fork();
    if (pid == 0) {
      unsigned endless = UINT32_MAX;
      pthread_t thread = {};
      pthread_create(&thread, nullptr, ChurnInThread, &endless);
      usleep(2000 + 100 * child);
      _exit(0);
    }
    Leak(50);
    waitpid(pid, nullptr, 0);
  }
}

// The allocator gives the pages back a second after the program has freed them.
void FreeAndReturnLater() {
  constexpr size_t kSize = 64 << 10;
  mallopt(M_TRIM_THRESHOLD, INT32_MAX);
  std::array<void*, 1024> blocks{};
  for (void*& block : blocks) block = std::memset(Used(std::malloc(kSize)), 1, kSize);
  usleep(500'000);
  for (void* block : blocks) std::free(Used(block));
  usleep(1'000'000);
  malloc_trim(0);
  usleep(500'000);
}

void ScribbleOverRing() {
  usleep(200'000);
  std::FILE* maps = std::fopen("/proc/self/maps", "r");
  std::array<char, 512> line{};
  while (std::fgets(line.data(), line.size(), maps) != nullptr) {
    if (std::strstr(line.data(), "tracelode-probe") == nullptr) continue;
    char* rest = nullptr;
    auto* word = reinterpret_cast<uint32_t*>(std::strtoull(line.data(), &rest, 16));
    auto* const end = reinterpret_cast<uint32_t*>(std::strtoull(rest + 1, nullptr, 16));
    // Each slot of ten words gets the stamp that it is due, and noise.
    constexpr int kHeaderWords = 96;
    for (int64_t i = -kHeaderWords; word < end; ++i, ++word) {
      const auto noise = static_cast<uint32_t>(random());
      *word = i >= 0 && i % 10 == 0 ? static_cast<uint32_t>(i / 10 + 1) : noise >> noise % 32;
    }
    usleep(200'000);
    _exit(0);
  }
  std::abort();
}

int main(int argc, char** argv) {
  const std::string_view name = argv[1];
  const auto number = static_cast<unsigned>(argc > 2 ? std::atoi(argv[2]) : 0);
  if (name == "leak") Leak(static_cast<int>(number));
  if (name == "pairs") Pairs(number);
  if (name == "churn") Churn(number);
  if (name == "leak-amid-churn") LeakAmidChurn(number);
  if (name == "stacks") OddStacks();
  if (name == "plugins") LeakInPlugins();
  if (name == "fork") ForkAndExec(argv[0]);
  if (name == "scribble") ScribbleOverRing();
  if (name == "busy-children") EndBusyChildren();
  if (name == "late-return") FreeAndReturnLater();
  if (name == "slow-and-leaking") {
    Leak(1000);
    StayLevel();
  }
  if (name == "failures") FailToGrow(SIZE_MAX / 4 - number);
  if (name == "functions") {
    KeepAll();
    FreeAll();
    FreeBySize();
  }
  if (name == "killed") {
    Leak(1000);
    static_cast<void>(std::raise(SIGKILL));
  }
  if (name == "grow") {
    pthread_t thread = {};
    pthread_create(&thread, nullptr, GrowAndStay, nullptr);
    usleep(100'000);
    pthread_exit(nullptr);
  }
  if (name == "new-plugin") LeakInNewPlugin();
  if (name == "first-calls") OnSmallStack(FirstCalls);
  if (name == "fork-without-descriptors") ForkWithoutDescriptors();
  if (name == "until-told") {
    while (access("stop", F_OK) != 0) Churn(1000);
    Churn(4 * kOneRound);
    std::fclose(std::fopen("finished", "w"));
  }
}
