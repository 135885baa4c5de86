// Programs whose stacks and times are known. The first argument chooses one.
#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "spin.h"

KEEP void Hot(double seconds) {
  Spin(seconds);
}

KEEP int Compare(const void* /*a*/, const void* /*b*/) {
  Hot(0.2);
  return 0;
}

KEEP void ThroughLibrary() {
  std::array<int, 2> numbers = {2, 1};
  qsort(numbers.data(), numbers.size(), sizeof(int), Compare);
}

KEEP void OnSignal(int /*number*/) {
  Hot(0.2);
}

KEEP void ThroughSignal() {
  static_cast<void>(std::signal(SIGUSR1, OnSignal));
  static_cast<void>(std::raise(SIGUSR1));
}

// So short that many samples fall where it has no frame. Without the division, some CPUs put
// nearly all in its caller.
KEEP void Tiny(int* counter) {
  *counter = *counter % 1000 + 1;
}

KEEP void CallTiny() {
  int counter = 0;
  for (const double end = ThreadSeconds() + 0.2; ThreadSeconds() < end;) {
    for (int call = 0; call < 300'000; ++call) Tiny(&counter);
  }
}

KEEP void Recurse(int depth) {
  if (depth == 1) {
    Hot(0.2);
  } else {
    Recurse(depth - 1);
  }
  asm volatile("");
}

KEEP void WithLargeFrame() {
  std::array<char, size_t{80} << 10> room{};
  asm volatile("" : : "r"(room.data()) : "memory");
  Hot(0.2);
}

namespace {

pthread_barrier_t barrier;
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

}  // namespace

KEEP void* CrowdMember(void* /*unused*/) {
  pthread_setname_np(pthread_self(), "member");
  pthread_barrier_wait(&barrier);
  Hot(0.01);
  return nullptr;
}

KEEP void Crowd() {
  std::array<pthread_t, 200> threads{};
  pthread_barrier_init(&barrier, nullptr, threads.size());
  for (pthread_t& thread : threads) pthread_create(&thread, nullptr, CrowdMember, nullptr);
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
}

KEEP void* WaitForLock(void* /*unused*/) {
  pthread_barrier_wait(&barrier);
  pthread_mutex_lock(&lock);
  return nullptr;
}

KEEP void HoldLock() {
  pthread_barrier_init(&barrier, nullptr, 2);
  pthread_mutex_lock(&lock);
  pthread_t waiter{};
  pthread_create(&waiter, nullptr, WaitForLock, nullptr);
  pthread_barrier_wait(&barrier);
  usleep(700'000);
  pthread_mutex_unlock(&lock);
  pthread_join(waiter, nullptr);
}

KEEP void Nap() {
  for (int nap = 0; nap < 20; ++nap) {
    Hot(0.005);
    usleep(2000);
  }
}

KEEP void InChild() {
  Hot(0.2);
}

KEEP void ForkAndExec() {
  if (fork() == 0) {
    InChild();
    _exit(0);
  }
  wait(nullptr);
  Hot(0.2);
  execl("./successor", "successor", "recurse", "3", nullptr);
}

// Prints where it was loaded.
KEEP void RunPlugin(const char* path, const char* function) {
  void* library = dlopen(path, RTLD_NOW);
  void* code = dlsym(library, function);
  std::printf("%p\n", code);
  reinterpret_cast<void (*)()>(code)();
  dlclose(library);
  unlink(path);
}

KEEP void RunUntilTold() {
  static_cast<void>(std::fclose(std::fopen("started", "w")));
  while (access("stop", F_OK) != 0) Hot(0.01);
  static_cast<void>(std::fclose(std::fopen("finished", "w")));
}

// A function with a frame, which calls its second argument with its first.
KEEP void RunGeneratedCode(void* memory) {
  constexpr std::array<uint8_t, 8> kCode = {0x55, 0x48, 0x89, 0xE5, 0xFF, 0xD7, 0x5D, 0xC3};
  std::memcpy(memory, kCode.data(), kCode.size());
  reinterpret_cast<void (*)(double, void (*)(double))>(memory)(0.4, Hot);
}

// Two functions follow one another at one address. A jitdump stays in its buffer to the end.
KEEP void Generate(bool writes_jitdump) {
  struct Load {
    uint32_t type = 0, size = sizeof(Load);
    uint64_t time = 0, task = 0, mapping = 0, address = 0, code_size = 8, number = 0;
    std::array<char, 16> name{};
  };
  void* memory =
      mmap(nullptr, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::array<char, 64> path{};
  std::snprintf(path.data(), path.size(), writes_jitdump ? "jit-%d.dump" : "/tmp/perf-%d.map",
                getpid());
  std::FILE* file = std::fopen(path.data(), "w+");
  if (writes_jitdump) {
    static_cast<void>(mmap(nullptr, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0));
    constexpr std::array<uint32_t, 10> kHeader = {0x4A695444, 1, 40, 62};
    std::fwrite(kHeader.data(), sizeof(kHeader), 1, file);
  }
  for (const char* name : {"first", "second"}) {
    timespec now = {};
    clock_gettime(CLOCK_MONOTONIC, &now);
    Load load = {.time = static_cast<uint64_t>(now.tv_sec * 1'000'000'000 + now.tv_nsec),
                 .address = reinterpret_cast<uint64_t>(memory)};
    std::string_view(name).copy(load.name.data(), load.name.size());
    if (writes_jitdump) {
      std::fwrite(&load, sizeof(load), 1, file);
    } else {
      std::fprintf(file, "%p 8 %s\n", memory, name);
      std::fflush(file);
    }
    RunGeneratedCode(memory);
  }
  if (writes_jitdump) usleep(1'000'000);
  std::fclose(file);
}

// A library takes the place of generated code.
KEEP void LoadOverGeneratedCode() {
  constexpr size_t kSize = size_t{64} << 20;
  void* memory = mmap(nullptr, kSize, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::array<char, 64> path{};
  std::snprintf(path.data(), path.size(), "/tmp/perf-%d.map", getpid());
  std::FILE* map = std::fopen(path.data(), "w");
  std::fprintf(map, "%p %zx gone\n", memory, kSize);
  std::fclose(map);
  usleep(300'000);
  munmap(memory, kSize);
  RunPlugin("./first.so", "InFirstPlugin");
  std::printf("%p\n", memory);
  unlink(path.data());
}

namespace {

// Each step is the function to call at that depth.
std::array<void (*)(size_t), 241> steps;

}  // namespace

KEEP void Left(size_t depth) {
  steps[depth + 1](depth + 1);
  asm volatile("");
}

KEEP void Right(size_t depth) {
  steps[depth + 1](depth + 1);
  asm volatile("nop");
}

KEEP void Bottom(size_t /*depth*/) {
  Hot(0.00025);
}

KEEP void* SpinThenSleep(void* /*unused*/) {
  Hot(0.05);
  for (int nap = 0; nap < 25; ++nap) usleep(100'000);
  return nullptr;
}

// No stack comes twice, and each reads the same from both ends.
KEEP void Palindromes() {
  pthread_t sleeper{};
  pthread_create(&sleeper, nullptr, SpinThenSleep, nullptr);
  steps.back() = Bottom;
  for (const double end = ThreadSeconds() + 2; ThreadSeconds() < end;) {
    for (size_t depth = 0; depth < steps.size() / 2; ++depth) {
      steps[depth] = steps[steps.size() - 2 - depth] = random() % 2 == 0 ? Left : Right;
    }
    steps.front()(0);
  }
  pthread_join(sleeper, nullptr);
}

// Each page faults once, since it is fresh and too small to be a huge one.
KEEP void Touch(size_t pages) {
  constexpr size_t kPage = 4096;
  for (size_t page = 0; page < pages; ++page) {
    void* memory = mmap(nullptr, kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *static_cast<volatile char*>(memory) = 1;
    munmap(memory, kPage);
  }
}

KEEP void TouchMany() {
  Touch(30'000);
}

KEEP void TouchFew() {
  Touch(10'000);
}

KEEP void* TouchBriefly(void* /*unused*/) {
  Touch(20);
  return nullptr;
}

void FaultInShortTasks() {
  for (int round = 0; round < 100; ++round) {
    pthread_t thread;
    pthread_create(&thread, nullptr, TouchBriefly, nullptr);
    pthread_join(thread, nullptr);
    if (fork() == 0) _exit(TouchBriefly(nullptr) == nullptr ? 0 : 1);
    wait(nullptr);
  }
}

int main(int argc, char** argv) {
  const std::string_view choice = argc > 1 ? argv[1] : "";
  if (choice == "chains") {
    ThroughLibrary();
    ThroughSignal();
    CallTiny();
    Recurse(300);
    WithLargeFrame();
  }
  if (choice == "recurse") Recurse(std::atoi(argv[2]));
  if (choice == "palindromes") Palindromes();
  if (choice == "crowd") Crowd();
  if (choice == "waits") {
    HoldLock();
    Nap();
  }
  if (choice == "faults") {
    TouchMany();
    TouchFew();
  }
  if (choice == "short-faults") FaultInShortTasks();
  if (choice == "fork") ForkAndExec();
  if (choice == "plugins") {
    RunPlugin("./first.so", "InFirstPlugin");
    RunPlugin("./second.so", "InSecondPlugin");
  }
  if (choice == "load-over") LoadOverGeneratedCode();
  if (choice == "crash") {
    Hot(0.3);
    static_cast<void>(std::raise(SIGKILL));
  }
  if (choice == "until-told") RunUntilTold();
  if (choice == "perf-map" || choice == "jitdump") Generate(choice == "jitdump");
}
