#pragma once

#include <windows.h>

#include <array>
#include <cstdint>

namespace tracelode::test {

// Innermost first. It takes no heap memory, since its thread may hold the heap's lock.
struct WalkedStack {
  std::array<uint64_t, 256> frames{};
  size_t depth = 0;
};

// Walks a suspended thread's stack by the rules of Windows' kernel: code without unwind data is a
// leaf inside an image, and anywhere else ends the walk. No frame pointer is ever followed.
inline WalkedStack WalkAsWindowsDoes(CONTEXT registers, const NT_TIB& thread) {
  const auto is_on_stack = [&](uint64_t address) {
    return address >= reinterpret_cast<uint64_t>(thread.StackLimit) &&
           address + 16 <= reinterpret_cast<uint64_t>(thread.StackBase);
  };
  WalkedStack stack;
  while (registers.Rip != 0 && stack.depth < stack.frames.size()) {
    stack.frames[stack.depth++] = registers.Rip;
    if (!is_on_stack(registers.Rsp)) break;
    DWORD64 base = 0;
    RUNTIME_FUNCTION* function = RtlLookupFunctionEntry(registers.Rip, &base, nullptr);
    if (function == nullptr) {
      // RtlPcToFileHeader would take the loader's lock, which the thread may hold.
      MEMORY_BASIC_INFORMATION region = {};
      VirtualQuery(reinterpret_cast<void*>(registers.Rip), &region, sizeof(region));
      if (region.Type != MEM_IMAGE) break;
      registers.Rip = *reinterpret_cast<const uint64_t*>(registers.Rsp);
      registers.Rsp += 8;
      continue;
    }
    constexpr size_t kFrameRegisterByte = 3;
    const auto* unwind_info = reinterpret_cast<const uint8_t*>(base + function->UnwindData);
    if ((unwind_info[kFrameRegisterByte] & 15) != 0 && !is_on_stack(registers.Rbp)) break;
    void* handler_data = nullptr;
    DWORD64 frame = 0;
    RtlVirtualUnwind(UNW_FLAG_NHANDLER, base, registers.Rip, function, &registers, &handler_data,
                     &frame, nullptr);
  }
  return stack;
}

}  // namespace tracelode::test
