// Uses tracelode.h in ways that the examples do not. The first argument names the workload.

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <tracelode/tracelode.hpp>
#include <vector>

// Counts allocations, the C library's own too.
extern "C" void* __libc_malloc(size_t);
extern "C" void* __libc_calloc(size_t, size_t);
static std::atomic<int> allocation_count;

extern "C" void* malloc(size_t size) noexcept {
  ++allocation_count;
  return __libc_malloc(size);
}

extern "C" void* calloc(size_t nmemb, size_t size) noexcept {
  ++allocation_count;
  return __libc_calloc(nmemb, size);
}

namespace {

constexpr tracelode_heap kPool = {"pool", nullptr, 0};

// The library never reads a block.
const void* Block(uint64_t number) {
  return reinterpret_cast<const void*>(0x10000000 + number * 16);
}

}  // namespace

#define WORKLOAD extern "C" [[gnu::noinline]]

WORKLOAD void Keep(const tracelode_heap* heap, uint64_t first, uint64_t count, size_t size) {
  for (uint64_t number = first; number < first + count; ++number) {
    TRACELODE_HEAP_ALLOCATE(heap, Block(number), size);
  }
}

WORKLOAD void Churn(uint64_t number, int count) {
  for (int step = 0; step < count; ++step) {
    TRACELODE_HEAP_ALLOCATE(&kPool, Block(number), 100);
    TRACELODE_HEAP_FREE(&kPool, Block(number));
  }
}

// Returns how many arguments were evaluated.
WORKLOAD int UseEveryMacro() {
  int evaluated = 0;
  const auto seen = [&](auto value) {
    ++evaluated;
    return value;
  };
  static constexpr tracelode_source kSource = {1, "a.js"};
  const tracelode_code code = {Block(0), 16, "f", TRACELODE_JS, TRACELODE_BASELINE, &kSource, 1, 1};
  TRACELODE_SOURCE_LOAD(seen(&kSource));
  TRACELODE_CODE_LOAD(seen(&code));
  TRACELODE_CODE_MOVE(seen(Block(0)), &code);
  TRACELODE_CODE_UNLOAD(seen(&code));
  TRACELODE_SOURCE_UNLOAD(seen(&kSource));
  TRACELODE_HEAP_ADD_POOL(seen(&kPool), Block(1));
  TRACELODE_HEAP_ALLOCATE(seen(&kPool), Block(1), 10);
  TRACELODE_HEAP_RESIZE(seen(&kPool), Block(1), Block(2), 20);
  TRACELODE_HEAP_FREE(seen(&kPool), Block(2));
  TRACELODE_HEAP_RESET(seen(&kPool));
  TRACELODE_MARK(seen("mark"));
  TRACELODE_BEGIN_WITH("interval", tracelode_int("n", seen(1)));
  TRACELODE_END(seen("interval"));
  TRACELODE_COUNT(seen("count"), 1);
  TRACELODE_SCOPE(seen("scope"));
  return evaluated;
}

// On a new thread, whose first call is the likeliest to allocate.
WORKLOAD void Macros() {
  std::thread([] {
    const int before = allocation_count;
    errno = EDOM;
    const int evaluated = UseEveryMacro();
    const bool keeps_errno = errno == EDOM;
    std::printf("evaluated %d, allocated %d, errno %s\n", evaluated, allocation_count - before,
                keeps_errno ? "kept" : "changed");
  }).join();
}

// Several laps of the ring.
WORKLOAD void Threads() {
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (uint64_t thread = 0; thread < 4; ++thread) {
    threads.emplace_back([=] {
      for (int step = 0; step < 50'000; ++step)
        TRACELODE_MARK_WITH("step", tracelode_int("n", step));
      Churn(thread, 20'000);
      Keep(&kPool, 1000 * (thread + 1), 500, 40);
      TRACELODE_MARKER(TRACELODE_PHASE_BEGIN, "handed over", thread + 1);
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (uint64_t track = 1; track <= 4; ++track)
    TRACELODE_MARKER(TRACELODE_PHASE_END, "handed over", track);
}

// While another thread reports.
WORKLOAD void Forks() {
  std::atomic<bool> is_done = false;
  std::thread busy([&] {
    while (!is_done) Churn(1, 1);
  });
  for (int child = 0; child < 5; ++child) {
    if (fork() == 0) {
      Keep(&kPool, 100, 10, 70);
      TRACELODE_MARK("in child");
      _exit(0);
    }
    wait(nullptr);
  }
  // No fork handler runs for this one. It must not write to its parent's ring.
  if (syscall(SYS_fork) == 0) {
    TRACELODE_MARK("in bare child");
    _exit(0);
  }
  int status = 1;
  wait(&status);
  is_done = true;
  busy.join();
  std::exit(status);
}

WORKLOAD void Sampled() {
  Keep(&kPool, 0, 400'000, 100);
  Churn(500'000, 400'000);
}

// Each block stands for 1000 / (1 - 1/e) bytes.
WORKLOAD void Presampled() {
  static constexpr tracelode_heap kOwnSampling = {"presampled", nullptr, 1000};
  Keep(&kOwnSampling, 0, 1000, 1000);
}

// A pool is known as one only after the recorder has saved its block.
WORKLOAD void Nested() {
  static constexpr tracelode_heap kInner = {"inner", &kPool, 0};
  static constexpr tracelode_heap kOtherInner = {"inner", &kPool, 0};
  Keep(&kPool, 0, 3, 5000);
  usleep(1'200'000);
  TRACELODE_HEAP_ADD_POOL(&kInner, Block(0));
  TRACELODE_HEAP_ADD_POOL(&kOtherInner, Block(1));
  Keep(&kInner, 0, 1, 300);
  Keep(&kOtherInner, 1, 1, 20);
  TRACELODE_HEAP_RESET(&kOtherInner);
}

WORKLOAD void OddTexts() {
  std::string long_text = "x";
  for (int count = 0; count < 2000; ++count) long_text += "é";
  const std::vector<tracelode_field> many(10, tracelode_text("text", long_text.c_str()));
  tracelode_marker(TRACELODE_PHASE_INSTANT, "many", 0, many.data(), many.size());
  TRACELODE_MARK(long_text.c_str());
  TRACELODE_MARK_WITH(nullptr, tracelode_text(nullptr, nullptr));
  TRACELODE_BEGIN("never ends");
  TRACELODE_COUNT("resident", -5);
}

// The second library comes to the first one's addresses.
WORKLOAD void Plugins() {
  const std::array<std::pair<const char*, size_t>, 2> plugins = {
      {{"./first.so", 10}, {"./second.so", 200}}};
  for (const auto& [path, size] : plugins) {
    void* plugin = dlopen(path, RTLD_NOW);
    static size_t wanted;
    wanted = size;
    reinterpret_cast<void (*)(void (*)(int))>(dlsym(plugin, "CallBack"))(
        [](int /*unused*/) { Keep(&kPool, wanted, 1, wanted); });
    dlclose(plugin);
  }
}

WORKLOAD void SpinAndMark(const char* name, const char* when, std::chrono::milliseconds time) {
  const auto end = std::chrono::steady_clock::now() + time;
  for (int step = 0; std::chrono::steady_clock::now() < end; ++step) {
    if (step % 10'000 == 0) TRACELODE_MARK_WITH(name, tracelode_text("when", when));
  }
}

WORKLOAD void FirstEra() {
  TRACELODE_COUNT("era", 1);
  Keep(&kPool, 0, 2, 5000);
  if (mmap(nullptr, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED) abort();
  SpinAndMark("first", "early", std::chrono::milliseconds(800));
}

WORKLOAD void LastEra() {
  SpinAndMark("last", "late", std::chrono::milliseconds(1200));
  TRACELODE_HEAP_FREE(&kPool, Block(0));
  TRACELODE_COUNT("era", 2);
}

WORKLOAD void Eras() {
  FirstEra();
  LastEra();
}

// Of markers that do not compress.
WORKLOAD void Flood() {
  for (uint64_t step = 0; step < 1'500'000; ++step) {
    TRACELODE_MARK_WITH(
        "noise", tracelode_int("bits", static_cast<int64_t>(step * step * 0x9E3779B97F4A7C15)));
  }
  usleep(300'000);
  std::puts("flood is over");
}

// Says what it is told, until it is killed. A child does the same.
WORKLOAD void Serve() {
  tracelode::Host host([](const tracelode_state& state) {
    std::printf("enabled %u, interval %zu", state.enabled, state.heap_interval);
    for (size_t i = 0; i < state.url_filter_count; ++i) std::printf(", %s", state.url_filters[i]);
    std::puts("");
  });
  if (const char* child = std::getenv("CHILD"); child != nullptr && fork() == 0) {
    if (std::string(child) == "starts") host.Start();
    std::puts("child ready");
  } else {
    std::puts("ready");
  }
  for (;; usleep(1000)) TRACELODE_MARK("beat");
}

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> workloads = {{"macros", Macros},
                                                       {"threads", Threads},
                                                       {"forks", Forks},
                                                       {"sampled", Sampled},
                                                       {"nested", Nested},
                                                       {"odd-texts", OddTexts},
                                                       {"presampled", Presampled},
                                                       {"plugins", Plugins},
                                                       {"serve", Serve},
                                                       {"eras", Eras},
                                                       {"flood", Flood}};
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const tracelode::Host host;
  if (argc != 2) return 2;
  workloads.at(argv[1])();
  return 0;
}
