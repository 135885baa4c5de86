// Tells the recorder when the program begins to shut down. What it frees from then on, in
// destructors and exit handlers, it had held to the end.

#include <cstdlib>
#include <utility>

#include "probe/connection.h"
#include "probe/next_function.h"

namespace tracelode::probe {

extern "C" {
int AtThreadExit(void (*function)(void*), void* argument,
                 void* module) asm("__cxa_thread_atexit_impl");
}

namespace {

constinit NextFunction<void(int)> next_exit("exit");

void ReportShutdown(void* /*unused*/) {
  // The child of a vfork() shares its parent's ring.
  if (IsConnected() && settings.records_heap && thread_state.tid == SystemCall(SYS_gettid))
    WriteSlot(SlotKind::kShutdown, 0, 0, 0);
}

// A return from main() does not come to our exit(), but it destroys the thread's objects first.
[[gnu::constructor]] void WatchForShutdown() {
  FindAll(next_exit);
  const bool was_busy = std::exchange(thread_state.is_busy, true);
  AtThreadExit(ReportShutdown, nullptr, &next_exit);
  thread_state.is_busy = was_busy;
}

}  // namespace
}  // namespace tracelode::probe

extern "C" [[gnu::visibility("default")]] void exit(int status) noexcept {
  tracelode::probe::ReportShutdown(nullptr);
  tracelode::probe::next_exit.get()(status);
  __builtin_unreachable();
}
