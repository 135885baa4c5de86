// The functions that the call probe takes the place of. Each is defined under a name of its own,
// with the C library's as its symbol, since the headers declare those with their true types.

#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdarg>
#include <cstdlib>
#include <cstring>

#include "probe/calls/call_timer.h"
#include "probe/calls/kill_notice.h"
#include "probe/calls/node_guard.h"
#include "probe/loaded_rules.h"
#include "probe/next_function.h"
#include "probe/own_stack.h"
#include "probe/system.h"

namespace tracelode::probe {
namespace {

constinit NextFunction<int(int, Word, Word, Word, Word)> next_prctl("prctl");
constinit NextFunction<int(const char*)> next_chroot("chroot");
constinit NextFunction<int(void*)> next_dlclose("dlclose");

[[gnu::constructor]] void FindUntimedFunctions() {
  FindAll(next_prctl, next_chroot, next_dlclose);
}

// Inside a sandbox, the probe's system calls could be fatal, and the ring would show other
// processes' addresses. A later program there may not find the probe's file, which the dynamic
// linker would complain of.
void EnterSandbox() {
  StopTiming();
  StopKillNotices();
  DropNodeScripts();
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    constexpr std::string_view kAssignment = "LD_PRELOAD=";
    const std::string_view text = *entry;
    const size_t name = text.starts_with(kAssignment) ? text.find(kCallProbeName) : text.npos;
    if (name == text.npos) continue;
    const size_t start = text.find_last_of("=: ", name) + 1;
    std::memset(*entry + start, ':', name + kCallProbeName.size() - start);
  }
}

// The upper half of a register that holds an int may be anything.
void BeforePrctl(uint32_t option, uint32_t first, Word second) {
  // A null filter only tests whether the kernel has seccomp.
  if (option == PR_SET_SECCOMP && (first == SECCOMP_MODE_STRICT || second != 0)) EnterSandbox();
  // The first comes before any filter, also one that bypasses the C library.
  if (option == PR_SET_NO_NEW_PRIVS || option == PR_SET_TSC) StopTiming();
}

void BeforeSystemCall(Word number, uint32_t first, uint32_t second, Word third) {
  const bool sets_filter = first == SECCOMP_SET_MODE_FILTER && third != 0;
  const bool sets_strict_mode = first == SECCOMP_SET_MODE_STRICT && second == 0;
  if (number == SYS_chroot || number == SYS_pivot_root ||
      (number == SYS_seccomp && (sets_filter || sets_strict_mode))) {
    EnterSandbox();
  }
  if (number == SYS_prctl) BeforePrctl(first, second, third);
}

// These come back on another stack, or need the caller's as it is.
bool NeedsTailCall(Word number) {
  return number == SYS_clone || number == SYS_clone3 || number == SYS_vfork ||
         number == SYS_rt_sigreturn;
}

// 0 is free, 1 is taken, and more has waiters or an owner's id.
int StateOfMutex(Word lock) {
  return __atomic_load_n(&reinterpret_cast<pthread_mutex_t*>(lock)->__data.__lock,
                         __ATOMIC_RELAXED);
}

// Readers are counted above this bit.
constexpr unsigned kHasWriter = 2;

unsigned StateOfSharedLock(Word lock) {
  return __atomic_load_n(&reinterpret_cast<pthread_rwlock_t*>(lock)->__data.__readers,
                         __ATOMIC_RELAXED);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

#define TRACELODE_WRAP(name, shortest)                                    \
  Word Wrap_##name(Word, Word, Word, Word, Word, Word) asm(#name);        \
  Word Wrap_##name(Word a, Word b, Word c, Word d, Word e, Word f) {      \
    return CallTimed(TimedFunction(#name), (shortest), a, b, c, d, e, f); \
  }
#define TRACELODE_WRAP_SYSTEM_CALL(name) TRACELODE_WRAP(name, 0)
#define TRACELODE_WRAP_LIBRARY_CALL(name) TRACELODE_WRAP(name, kShortestLibraryCall)
TRACELODE_SYSTEM_CALLS(TRACELODE_WRAP_SYSTEM_CALL)
TRACELODE_LIBRARY_CALLS(TRACELODE_WRAP_LIBRARY_CALL)

Word WrapSyscall(Word number, Word a, Word b, Word c, Word d, Word e, Word f) asm("syscall");
Word WrapSyscall(Word number, Word a, Word b, Word c, Word d, Word e, Word f) {
  constexpr uint16_t kFunction = TimedFunction("syscall");
  if (NeedsTailCall(number)) return CallNext(kFunction, number, a, b, c, d, e, f);
  BeforeSystemCall(number, static_cast<uint32_t>(a), static_cast<uint32_t>(b), c);
  return CallTimed(kFunction, 0, number, a, b, c, d, e, f);
}

// Timing would cost several times as much as a lock that nobody else wants.
#define TRACELODE_WRAP_LOCK(name, is_uncontended)                       \
  Word Wrap_##name(Word lock) asm(#name);                               \
  Word Wrap_##name(Word lock) {                                         \
    if (is_uncontended) return CallNext(TimedFunction(#name), lock);    \
    return CallTimed(TimedFunction(#name), kShortestLibraryCall, lock); \
  }
TRACELODE_WRAP_LOCK(pthread_mutex_lock, StateOfMutex(lock) == 0)
TRACELODE_WRAP_LOCK(pthread_mutex_unlock, StateOfMutex(lock) == 1)
TRACELODE_WRAP_LOCK(pthread_rwlock_rdlock, (StateOfSharedLock(lock) & kHasWriter) == 0)
TRACELODE_WRAP_LOCK(pthread_rwlock_wrlock, StateOfSharedLock(lock) < kHasWriter)

#define TRACELODE_WRAP_FOPEN(name)                                                       \
  FILE* Wrap_##name(const char* path, Word mode) asm(#name);                             \
  FILE* Wrap_##name(const char* path, Word mode) {                                       \
    const Word file = CallTimed(TimedFunction(#name), kShortestLibraryCall, path, mode); \
    return AfterOpening(path, reinterpret_cast<FILE*>(file));                            \
  }
TRACELODE_WRAP_FOPEN(fopen)
TRACELODE_WRAP_FOPEN(fopen64)

Word WrapFclose(FILE* file) asm("fclose");
Word WrapFclose(FILE* file) {
  if (file != nullptr && file == discarded_traces.load(std::memory_order_relaxed)) return 0;
  return CallTimed(TimedFunction("fclose"), kShortestLibraryCall, file);
}

Word WrapKill(int pid, int signal) asm("kill");
Word WrapKill(int pid, int signal) {
  // A negative number is a group, which has its leader's.
  if (signal == SIGKILL) GiveKillNotice(static_cast<int32_t>(std::abs(int64_t{pid})));
  return CallTimed(TimedFunction("kill"), 0, pid, signal);
}

#define TRACELODE_WRAP_VFPRINTF(name)                                            \
  Word Wrap_##name(FILE* file, Word a, Word b, Word c) asm(#name);               \
  Word Wrap_##name(FILE* file, Word a, Word b, Word c) {                         \
    if (file == perf_map.load(std::memory_order_relaxed)) NoteGeneratedCode();   \
    return CallTimed(TimedFunction(#name), kShortestLibraryCall, file, a, b, c); \
  }
TRACELODE_WRAP_VFPRINTF(vfprintf)
TRACELODE_WRAP_VFPRINTF(__vfprintf_chk)

// A variadic call cannot be passed on, so each of these goes to its counterpart with a va_list.
#define TRACELODE_WRAP_PRINTF(name, counterpart, parameters, ...)                         \
  int Wrap_##name parameters asm(#name);                                                  \
  int Wrap_##name parameters {                                                            \
    va_list rest;                                                                         \
    va_start(rest, format);                                                               \
    const Word result =                                                                   \
        CallTimed(TimedFunction(#counterpart), kShortestLibraryCall, __VA_ARGS__, +rest); \
    va_end(rest);                                                                         \
    return static_cast<int>(result);                                                      \
  }
TRACELODE_WRAP_PRINTF(printf, vprintf, (Word format, ...), format)
TRACELODE_WRAP_PRINTF(fprintf, vfprintf, (Word file, Word format, ...), file, format)
TRACELODE_WRAP_PRINTF(__printf_chk, __vprintf_chk, (Word flag, Word format, ...), flag, format)
TRACELODE_WRAP_PRINTF(__fprintf_chk, __vfprintf_chk, (Word file, Word flag, Word format, ...), file,
                      flag, format)

int WrapPrctl(int option, Word a, Word b, Word c, Word d) asm("prctl");
int WrapPrctl(int option, Word a, Word b, Word c, Word d) {
  BeforePrctl(option, static_cast<uint32_t>(a), b);
  return next_prctl.get()(option, a, b, c, d);
}

int WrapChroot(const char* path) asm("chroot");
int WrapChroot(const char* path) {
  EnterSandbox();
  return next_chroot.get()(path);
}

int WrapDlclose(void* handle) asm("dlclose");
int WrapDlclose(void* handle) {
  const uint64_t unloads = UnloadCount();
  const int result = next_dlclose.get()(handle);
  if (UnloadCount() != unloads) ForgetLoadedCode();
  return result;
}

// AddressSanitizer would refuse to start behind a preloaded library.
const char* AsanOptions() asm("__asan_default_options");
const char* AsanOptions() {
  return "verify_asan_link_order=0";
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace tracelode::probe
