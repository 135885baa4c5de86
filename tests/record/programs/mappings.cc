// Programs whose virtual memory is known. The first argument chooses one.
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "spin.h"

constexpr size_t kMiB = size_t{1} << 20;
constexpr int kReadWrite = PROT_READ | PROT_WRITE;

inline __attribute__((always_inline)) char* Map(size_t size, int protection,
                                                char* address = nullptr) {
  const int flags =
      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address == nullptr ? 0 : MAP_FIXED);
  return static_cast<char*>(mmap(address, size, protection, flags, -1, 0));
}

KEEP void MakeHoles() {
  std::array<char*, 1000> blocks{};
  for (char*& block : blocks) block = Map(kMiB, kReadWrite);
  for (size_t i = 0; i < blocks.size(); i += 2) munmap(blocks[i], kMiB);
}

KEEP char* Reserve() {
  return Map(100 * kMiB, PROT_NONE);
}

KEEP void Commit(char* space) {
  mprotect(space, 10 * kMiB, kReadWrite);
  madvise(space, 4 * kMiB, MADV_DONTNEED);
}

KEEP void CommitOverlapping(char* space) {
  mprotect(space + 5 * kMiB, 12 * kMiB, PROT_READ);
}

KEEP void MapOver(char* space) {
  Map(3 * kMiB, kReadWrite, space + 50 * kMiB);
}

KEEP void Move(char* space) {
  mremap(Map(kMiB, kReadWrite), kMiB, 6 * kMiB, MREMAP_MAYMOVE | MREMAP_FIXED, space + 60 * kMiB);
}

KEEP void MoveBreak() {
  sbrk(9 * kMiB);
  sbrk(-static_cast<intptr_t>(kMiB));
}

KEEP void AskTooMuch() {
  if (Map(size_t{1} << 47, PROT_NONE) != MAP_FAILED) std::abort();
}

KEEP void EveryCall() {
  char* space = Reserve();
  Commit(space);
  CommitOverlapping(space);
  MapOver(space);
  Move(space);
  munmap(space + 80 * kMiB, 20 * kMiB);
  MoveBreak();
  AskTooMuch();
}

KEEP void InChild() {
  Map(7 * kMiB, kReadWrite);
}

// Each thread is soon given the addresses that the other has just freed.
KEEP void* Contend(void* /*nothing*/) {
  for (int round = 0; round < 3000; ++round) {
    char* block = Map(kMiB, kReadWrite);
    if (round % 30 != 0) munmap(block, kMiB);
  }
  return nullptr;
}

char* guarded = nullptr;

KEEP void OnAlarm(int /*number*/) {
  mprotect(guarded, kMiB, PROT_READ);
}

// The handler interrupts other calls, on a stack with little more than the kernel's frame needs.
void CallInSignals() {
  guarded = Map(kMiB, PROT_NONE);
  const size_t size = getauxval(AT_MINSIGSTKSZ) + 1024;
  char* const room = Map(kMiB, PROT_NONE) + kMiB / 2;
  mprotect(room, kMiB / 2, kReadWrite);
  OnAlarm(0);
  const stack_t stack = {room, 0, size};
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_handler = OnAlarm;
  action.sa_flags = SA_ONSTACK;
  sigaction(SIGALRM, &action, nullptr);
  ualarm(100, 100);
  Contend(nullptr);
  ualarm(0, 0);
}

KEEP void Recommit(int depth, unsigned calls) {
  if (depth > 0) {
    Recommit(depth - 1, calls);
    asm volatile("");
    return;
  }
  for (unsigned call = 0; call < calls; call += 4) {
    char* block = Map(kMiB, PROT_NONE);
    mprotect(block, kMiB / 2, kReadWrite);
    madvise(block, kMiB / 2, MADV_DONTNEED);
    munmap(block, kMiB);
  }
}

int main(int argc, char** argv) {
  const std::string_view name = argv[1];
  if (name == "holes") MakeHoles();
  if (name == "signals") CallInSignals();
  if (name == "calls") EveryCall();
  if (name == "loop" && argc > 2) {
    Recommit(15, std::atoi(argv[2]));
    return 0;
  }
  if (name == "fork") {
    Reserve();
    if (fork() == 0) {
      InChild();
      execl(argv[0], argv[0], "nothing", nullptr);
    }
    wait(nullptr);
  }
  if (name == "threads") {
    std::array<pthread_t, 3> threads{};
    for (pthread_t& thread : threads) pthread_create(&thread, nullptr, Contend, nullptr);
    for (const pthread_t thread : threads) pthread_join(thread, nullptr);
  }
  // Long enough to be compared with the kernel's list.
  usleep(700'000);
}
