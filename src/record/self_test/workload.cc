// A program whose profile is known. See known_work.h.

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <string_view>
#include <thread>
#include <tracelode/tracelode.hpp>

#include "known_work.h"

#ifdef _WIN32
#include <windows.h>
#define NAMED extern "C" __declspec(dllexport)
#else
#include <sys/mman.h>
#define NAMED extern "C"
#endif

namespace known_work = tracelode::record::known_work;

namespace {

// Counts down from 2^22, in a frame: push rbp; mov rbp, rsp; the loop; pop rbp; ret.
constexpr std::string_view kLoop("\x55\x48\x89\xE5\xB8\x00\x00\x40\x00\xFF\xC8\x75\xFC\x5D\xC3",
                                 15);
constexpr size_t kCodePageSize = 4096;

void* Map(size_t size, bool is_code) {
#ifdef _WIN32
  void* start = is_code
                    ? VirtualAlloc(nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_EXECUTE_READWRITE)
                    : VirtualAlloc(nullptr, size, MEM_RESERVE, PAGE_NOACCESS);
  if (start == nullptr) std::abort();
#else
  void* start = mmap(nullptr, size, is_code ? PROT_READ | PROT_WRITE | PROT_EXEC : PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) std::abort();
#endif
  return start;
}

// Windows ends a stack at generated code that has no unwind data, whatever its frame pointer says.
void RegisterUnwindData([[maybe_unused]] void* page) {
#ifdef _WIN32
  // Version 1, a prologue of 4 bytes, 2 codes, and RBP as the frame register. The codes say that
  // the frame register is set at byte 4, and that RBP is pushed at byte 1.
  constexpr std::string_view kUnwindInfo("\x01\x04\x02\x05\x04\x03\x01\x50", 8);
  constexpr DWORD kUnwindInfoOffset = 64;
  std::memcpy(static_cast<char*>(page) + kUnwindInfoOffset, kUnwindInfo.data(), kUnwindInfo.size());
  static RUNTIME_FUNCTION function = {0, kLoop.size(), kUnwindInfoOffset};
  const auto start = reinterpret_cast<ULONG_PTR>(page);
  void* table = nullptr;
  if (RtlAddGrowableFunctionTable(&table, &function, 1, 1, start, start + kCodePageSize) != 0)
    std::abort();
#endif
}

int64_t CpuMilliseconds() {
#ifdef _WIN32
  FILETIME unused;
  FILETIME user;
  GetThreadTimes(GetCurrentThread(), &unused, &unused, &unused, &user);
  return user.dwLowDateTime / 10'000;
#else
  return std::clock() / (CLOCKS_PER_SEC / 1000);
#endif
}

void* volatile latest_block;

}  // namespace

NAMED void SelfTestSpin() {
  void* start = std::memcpy(Map(kCodePageSize, /*is_code=*/true), kLoop.data(), kLoop.size());
  RegisterUnwindData(start);
  const tracelode_code code = {start, kLoop.size(), known_work::kGeneratedFunction};
  TRACELODE_CODE_LOAD(&code);
  const int64_t end = CpuMilliseconds() + known_work::kSpinMilliseconds;
  while (CpuMilliseconds() < end) reinterpret_cast<void (*)()>(start)();
}

NAMED void SelfTestSleep() {
  TRACELODE_SCOPE(known_work::kSleepMarker);
  std::this_thread::sleep_for(std::chrono::milliseconds(known_work::kSleepMilliseconds));
}

NAMED void SelfTestAllocate() {
  for (size_t count = 0; count < known_work::kBlockCount; ++count) {
    latest_block = std::malloc(known_work::kBlockBytes);
  }
}

NAMED void SelfTestReport() {
  static constexpr tracelode_heap kHeap = {"self-test", nullptr, 0};
  TRACELODE_HEAP_ALLOCATE(&kHeap, &kHeap, known_work::kReportedBytes);
}

NAMED void SelfTestReserve() {
  latest_block = Map(known_work::kReservedBytes, /*is_code=*/false);
}

int main() {
  const tracelode::Host host;
  SelfTestAllocate();
  SelfTestReport();
  SelfTestReserve();
  SelfTestSpin();
  SelfTestSleep();
  return 0;
}
