#pragma once

#include <array>
#include <cerrno>

#include "probe/connection.h"

namespace tracelode::probe {

// The program's break, as it was last reported.
inline constinit std::atomic<uint64_t> reported_break = 0;

// Reports a call as the kernel's tracepoints would: its entry, then its return.
template <typename Call>
[[gnu::noinline]] int64_t Reported(uint32_t number, const void* address,
                                   std::array<uint64_t, 3> rest, const Call& call) {
  const CallSite caller = Caller();
  if (!IsReadyForVmCall()) return call();
  WriteSlot(SlotKind::kCallEntry, reinterpret_cast<uint64_t>(address), rest[0], rest[1]);
  const int64_t result = call();
  const int64_t outcome = result == -1 ? -errno : result;
  const uint64_t stack =
      thread_state.stack.HasRoomToWalk(caller) ? SendOwnStack(caller).value_or(0) : 0;
  WriteSlot(SlotKind::kCallReturn, outcome, stack, number | rest[2] << 32);
  return result;
}

// As the system call, which returns the break whether or not it has moved it.
template <typename Move>
void ReportedBreak(uint64_t before, uint64_t wanted, const Move& move) {
  Reported(SYS_brk, reinterpret_cast<void*>(wanted), {before},
           [&] { return static_cast<int64_t>(reported_break = move() ? wanted : before); });
}

}  // namespace tracelode::probe
