#pragma once

#include <cstdint>
#include <optional>

#include "base/containers/intern_table.h"
#include "binary/call_frame_table.h"
#include "unwind/frame_rule.h"

namespace tracelode::unwind {

using RuleIndex = Index<struct RuleTag>;

// The rules of one ELF file. A browser's million instructions share a few hundred.
class ModuleRules {
 public:
  // `elf` must outlive it.
  explicit ModuleRules(const ElfFile& elf) : elf_(elf) {}

  // `address` is as linked. This reads the file, so remember the answer.
  RuleIndex Find(uint64_t address) { return rules_.Intern(WorkOut(address)); }
  // The result is valid until the next Find().
  const FrameRule& operator[](RuleIndex index) const { return rules_[index]; }

 private:
  FrameRule WorkOut(uint64_t address);

  const ElfFile& elf_;
  std::optional<CallFrameTable> table_;
  InternTable<RuleIndex, FrameRule> rules_;
};

}  // namespace tracelode::unwind
