#include "probe/allocator_wrappers.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "probe/allocator_functions.h"
#include "probe/heap_events.h"

namespace tracelode::probe {
namespace {

using Effect = AllocatorFunction::Effect;

// All their arguments and results are in integer registers, so one type serves for every function.
using AnyFunction = uint64_t (*)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);
using Arguments = std::array<uint64_t, AllocatorFunction::kMostArguments>;

constinit std::array<AnyFunction, kAllocatorFunctions.size()> originals = {};

struct MozillaTotals {
  uint64_t allocated_bytes = 0;
  std::array<uint64_t, 31> rest{};  // One today. The spare ones are for later versions.
};
using TotalsFunction = void (*)(MozillaTotals*);
constinit TotalsFunction read_totals = nullptr;

// It takes two of the allocator's locks. A thread that has just returned from the allocator holds
// none of them, and their holders wait for nothing outside it.
[[gnu::noinline]] void ReportTotal() {
  if (read_totals == nullptr || !IsConnected()) return;
  if (settings.interval < kSparseInterval) {
    constexpr uint64_t kLeastGap = 1'000'000;
    const uint64_t now = thread_state.clock.Now();
    if (now - thread_state.total_read_at < kLeastGap) return;
    thread_state.total_read_at = now;
  }
  MozillaTotals totals;
  read_totals(&totals);
  WriteSlot(SlotKind::kHeapTotal, 0, totals.allocated_bytes, 0);
}

struct NewBlock {
  const void* address = nullptr;
  size_t size = 0;
};

[[gnu::always_inline]] inline NewBlock BlockOf(const AllocatorFunction& function,
                                               const Arguments& arguments, uint64_t result) {
  const auto* address = reinterpret_cast<const char*>(result);
  if (function.effect == Effect::kCopiesText)
    return {address, address == nullptr ? 0 : std::strlen(address) + 1};

  size_t size = arguments[function.size];
  if (function.count != AllocatorFunction::kNone) size = ProductOf(arguments[function.count], size);
  if (function.effect == Effect::kAllocatesInto) {
    const bool has_failed = static_cast<int>(result) != 0;
    return {has_failed ? nullptr : *reinterpret_cast<void**>(arguments[0]), size};
  }
  if (function.effect == Effect::kResizes) {
    const size_t extra = arguments[function.size + 1];
    if (result < size) return {nullptr, size};
    return {reinterpret_cast<void*>(arguments[function.old_block]),
            size + std::min(result - size, extra)};
  }
  return {address, size};
}

uint64_t CallWith(AnyFunction function, const Arguments& arguments) {
  return function(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4]);
}

[[gnu::noinline]] void ReportAllocation(NewBlock block) {
  const uint32_t events = thread_state.heap_events;
  HeapCall().Allocated(block.address, block.size, Caller());
  if (thread_state.heap_events != events) ReportTotal();
}

// The allocator has handed out a sampled block's address again, so its own module has freed that.
[[gnu::noinline]] void ReportUnseenFree(const void* block) {
  const HeapCall call;
  if (call.is_recording() && block != nullptr && process_state.sampled.Remove(AsWord(block)))
    WriteSlot(SlotKind::kFree, AsWord(block), /*third=*/1, 0);
}

// For a call that gives up a block which may have been sampled.
[[gnu::noinline]] uint64_t CallAndReportFree(size_t number, const Arguments& arguments) {
  const AllocatorFunction& function = kAllocatorFunctions[number];
  const uint32_t events = thread_state.heap_events;
  uint64_t result = 0;
  {
    HeapCall call;
    call.BeginFree(reinterpret_cast<void*>(arguments[function.old_block]));
    if (function.effect == Effect::kFrees) {
      call.EndFree(/*has_happened=*/true);
    } else {
      // The allocator's inner calls must not count as well.
      const uint64_t budget = thread_state.budget;
      result = CallWith(originals[number], arguments);
      thread_state.budget = budget;
      const NewBlock block = BlockOf(function, arguments, result);
      call.EndFree(/*has_happened=*/block.address != nullptr || block.size == 0);
      call.Allocated(block.address, block.size, Caller());
    }
  }
  if (function.effect == Effect::kFrees) CallWith(originals[number], arguments);
  if (thread_state.heap_events != events) ReportTotal();
  return result;
}

// An allocation is judged after the call, so that an exception leaves nothing to undo.
template <size_t kNumber>
uint64_t Wrapper(uint64_t first, uint64_t second, uint64_t third, uint64_t fourth, uint64_t fifth) {
  constexpr AllocatorFunction kFunction = kAllocatorFunctions[kNumber];
  const Arguments arguments = {first, second, third, fourth, fifth};
  ConnectIfCloned();
  if constexpr (kFunction.old_block != AllocatorFunction::kNone) {
    if (!SkipsFree(reinterpret_cast<void*>(arguments[kFunction.old_block]))) [[unlikely]] {
      return CallAndReportFree(kNumber, {first, second, third, fourth, fifth});
    }
  }
  if constexpr (kFunction.effect == Effect::kFrees) {
    return originals[kNumber](first, second, third, fourth, fifth);
  } else {
    const uint64_t budget = thread_state.budget;
    const uint32_t events = thread_state.heap_events;
    const uint64_t result = originals[kNumber](first, second, third, fourth, fifth);
    // It may have passed the request on to another function that the probe sees.
    if (thread_state.budget != budget || thread_state.heap_events != events) return result;
    const NewBlock block = BlockOf(kFunction, arguments, result);
    if (!SkipsAllocation(block.size)) [[unlikely]] {
      ReportAllocation(block);
    } else if (process_state.sampled.MayHold(AsWord(block.address))) [[unlikely]] {
      ReportUnseenFree(block.address);
    }
    return result;
  }
}

template <size_t... kNumbers>
constexpr auto WrappersOf(std::index_sequence<kNumbers...> /*numbers*/) {
  return std::array<AnyFunction, sizeof...(kNumbers)>{Wrapper<kNumbers>...};
}

}  // namespace

uint64_t WrapperFor(size_t number, uint64_t original) {
  static constexpr auto kWrappers =
      WrappersOf(std::make_index_sequence<kAllocatorFunctions.size()>());
  originals[number] = reinterpret_cast<AnyFunction>(original);
  return AsWord(kWrappers[number]);
}

void ReportTotalsFrom(uint64_t function) {
  read_totals = reinterpret_cast<TotalsFunction>(function);
}

}  // namespace tracelode::probe
