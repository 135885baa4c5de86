#include "unwind/module_rules.h"

#include "unwind/architecture.h"
#include "unwind/call_frame_program.h"

namespace tracelode::unwind {

FrameRule ModuleRules::WorkOut(uint64_t address) {
  if (elf_.machine() != kElfMachine) return {.kind = FrameRule::Kind::kUnsupported};
  if (!table_) table_.emplace(elf_);
  if (const std::optional<CallFrameTable::Found> found = table_->Find(address)) {
    return RuleFromProgram(*found->common, found->entry, address);
  }
  // The dynamic linker's entry has no table, and neither has that of some C libraries.
  constexpr uint64_t kLongestEntryCode = 80;
  const uint64_t entry = elf_.entry_address();
  const bool is_entry = entry != 0 && address - entry < kLongestEntryCode && !table_->Find(entry);
  return {.kind = is_entry ? FrameRule::Kind::kOutermost : FrameRule::Kind::kUndescribed};
}

}  // namespace tracelode::unwind
