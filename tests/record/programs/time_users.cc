// Programs that use time where no timer of an ordinary user sees it. The first argument chooses
// one.
#include <fcntl.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "spin.h"

namespace {

std::array<char, size_t{1} << 20> buffer;
std::array<int, 2> there;
std::array<int, 2> back;
pthread_mutex_t held_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;

void Require(bool holds) {
  if (!holds) std::abort();
}

pthread_t StartThread(void* (*function)(void*)) {
  pthread_t thread{};
  Require(pthread_create(&thread, nullptr, function, nullptr) == 0);
  return thread;
}

inline __attribute__((always_inline)) void ReadRandom(size_t size, double seconds) {
  const int file = open("/dev/urandom", O_RDONLY);
  for (const double end = ThreadSeconds() + seconds; ThreadSeconds() < end;) {
    for (size_t total = 0; total < buffer.size(); total += size)
      Require(read(file, buffer.data(), size) > 0);
  }
  close(file);
}

}  // namespace

KEEP void Compute(double seconds) {
  Spin(seconds);
}

KEEP void LongReads(double seconds) {
  ReadRandom(buffer.size(), seconds);
}

// Each takes a few microseconds.
KEEP void ShortReads(double seconds) {
  ReadRandom(2048, seconds);
}

// The C library makes these system calls itself.
KEEP void BufferedReads(double seconds) {
  std::FILE* file = std::fopen("/dev/urandom", "r");
  for (const double end = ThreadSeconds() + seconds; ThreadSeconds() < end;) {
    for (int count = 0; count < 100; ++count)
      Require(std::fread(buffer.data(), 3000, 1, file) == 1);
  }
  static_cast<void>(std::fclose(file));
}

// The kernel frees the pages only after the last record of the process.
KEEP void TouchPages() {
  constexpr size_t kSize = size_t{400} << 20;
  void* memory = mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, kSize, MADV_NOHUGEPAGE);
  std::memset(memory, 1, kSize);
}

KEEP void* ShortJob(void* /*unused*/) {
  for (const double end = ThreadSeconds() + 0.0004; ThreadSeconds() < end;) {
    for (int step = 0; step < 30'000; ++step) asm volatile("");
  }
  return nullptr;
}

KEEP void RunShortProcesses(int count) {
  for (; count > 0; --count) {
    if (fork() == 0) {
      prctl(PR_SET_NAME, "job");
      ShortJob(nullptr);
      _exit(0);
    }
    wait(nullptr);
  }
}

KEEP void* Echo(void* /*unused*/) {
  for (char byte = 0; read(there[0], &byte, 1) == 1;) Require(write(back[1], &byte, 1) == 1);
  return nullptr;
}

// Much of its time is in the switches themselves.
KEEP void PingPong() {
  Require(pipe(there.data()) == 0 && pipe(back.data()) == 0);
  StartThread(Echo);
  char byte = 0;
  for (int count = 0; count < 20'000; ++count)
    Require(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
}

KEEP void Sleeper() {
  usleep(3000);
}

KEEP void* PoolWorker(void* /*unused*/) {
  pthread_mutex_lock(&queue_lock);
  for (;;) pthread_cond_wait(&has_work, &queue_lock);
}

KEEP void* Deadlock(void* /*unused*/) {
  Compute(0.01);
  pthread_mutex_lock(&held_lock);
  return nullptr;
}

KEEP void* AwaitLostSignal(void* /*unused*/) {
  static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
  Compute(0.01);
  pthread_mutex_lock(&queue_lock);
  pthread_cond_wait(&never, &queue_lock);
  return nullptr;
}

KEEP void Hang() {
  pthread_mutex_lock(&held_lock);
  for (int count = 0; count < 6; ++count) StartThread(PoolWorker);
  StartThread(Deadlock);
  StartThread(AwaitLostSignal);
  for (;;) Sleeper();
}

// Any system call but three is fatal there, and so is reading the time stamp counter.
KEEP void InStrictSandbox() {
  const int file = open("/dev/urandom", O_RDONLY);
  Require(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
  for (int count = 0; count < 50; ++count) Require(read(file, buffer.data(), buffer.size()) > 0);
  syscall(SYS_exit, 0);
}

// Calls that are long enough to be reported keep their results, their errno and their cancellation.
KEEP void CheckCalls() {
  errno = EDOM;
  Require(usleep(2000) == 0 && errno == EDOM);
  sigset_t signals;
  sigemptyset(&signals);
  const timespec patience = {.tv_nsec = 2'000'000};
  Require(sigtimedwait(&signals, nullptr, &patience) == -1 && errno == EAGAIN);
  const pthread_t worker = StartThread(PoolWorker);
  void* result = nullptr;
  Require(pthread_cancel(worker) == 0 && pthread_join(worker, &result) == 0);
  Require(result == PTHREAD_CANCELED);
  std::printf("%s %d %.1f %d %d %d %d %.1f\n", "ok", 1, 2.5, 3, 4, 5, 6, 7.5);
}

// Runs a command, and writes the microseconds of CPU time that the whole tree used to "truth".
KEEP void Measure(char** command) {
  if (fork() == 0) {
    execvp(command[0], command);
    _exit(127);
  }
  wait(nullptr);
  int64_t total = 0;
  for (const int whose : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage = {};
    getrusage(whose, &usage);
    for (const timeval& time : {usage.ru_utime, usage.ru_stime})
      total += time.tv_sec * 1'000'000 + time.tv_usec;
  }
  std::FILE* file = std::fopen("truth", "w");
  Require(file != nullptr && std::fprintf(file, "%ld", total) > 0 && std::fclose(file) == 0);
}

int main(int argc, char** argv) {
  const std::string_view choice = argc > 1 ? argv[1] : "";
  const double amount = argc > 2 ? std::atof(argv[2]) : 0;
  if (choice == "measure") Measure(argv + 2);
  if (choice == "compute") Compute(amount);
  if (choice == "reads") {
    Compute(0.1);
    LongReads(amount);
    ShortReads(amount);
    BufferedReads(amount);
  }
  if (choice == "faults") TouchPages();
  if (choice == "processes") RunShortProcesses(static_cast<int>(amount));
  if (choice == "threads") {
    for (int count = 0; count < 1000; ++count) pthread_join(StartThread(ShortJob), nullptr);
  }
  if (choice == "ping-pong") PingPong();
  if (choice == "naps") {
    for (int count = 0; count < 100; ++count) {
      Compute(0.002);
      Sleeper();
    }
  }
  if (choice == "hang") Hang();
  if (choice == "sandbox") InStrictSandbox();
  if (choice == "check") CheckCalls();
}
