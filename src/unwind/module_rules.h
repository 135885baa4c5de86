#pragma once

#include <cstdint>
#include <optional>

#include "base/hash.h"
#include "base/intern_table.h"
#include "binary/call_frame_table.h"
#include "unwind/frame_rule.h"

namespace tracelode::unwind {

// The rules of one ELF file. Each is worked out once, when first asked for.
class ModuleRules {
 public:
  // `elf` must outlive it.
  explicit ModuleRules(const ElfFile& elf) : elf_(elf) {}

  // `address` is as linked. The result is valid until the next call.
  const FrameRule& At(uint64_t address);

 private:
  using RuleIndex = Index<struct RuleTag>;

  FrameRule WorkOut(uint64_t address);

  const ElfFile& elf_;
  std::optional<CallFrameTable> table_;
  // A browser's million instructions share a few hundred rules.
  InternTable<RuleIndex, FrameRule> rules_;
  HashMap<uint32_t, RuleIndex> by_offset_;
};

}  // namespace tracelode::unwind
