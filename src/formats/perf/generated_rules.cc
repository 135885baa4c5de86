#include "formats/perf/generated_rules.h"

#include "unwind/call_frame_program.h"

namespace tracelode::perf {
namespace {

// What follows an entry's length and id.
ByteReader TakeFrameEntry(ByteReader& entries) {
  const Bytes entry = entries.Take(entries.U32());
  return ByteReader(SliceOf(entry, sizeof(uint32_t)));
}

}  // namespace

void GeneratedRules::Add(AddressRange code, Bytes eh_frame) {
  bool is_contested = false;
  auto other = pieces_.lower_bound(code.begin);
  if (other != pieces_.begin() && std::prev(other)->second.end > code.begin) --other;
  for (; other != pieces_.end() && other->first < code.end; other = pieces_.erase(other)) {
    code = {std::min(code.begin, other->first), std::max(code.end, other->second.end)};
    is_contested = true;
  }
  if (is_contested) eh_frame = {};
  pieces_[code.begin] = {code.end, {eh_frame.begin(), eh_frame.end()}};
}

const unwind::FrameRule* GeneratedRules::Find(uint64_t address) {
  auto piece = pieces_.upper_bound(address);
  if (piece == pieces_.begin() || address >= (--piece)->second.end) return nullptr;
  ByteReader entries(piece->second.eh_frame);
  const std::optional<CommonFrameEntry> common =
      ParseCommonFrameEntry(TakeFrameEntry(entries), sizeof(uint64_t));
  if (!common) return nullptr;
  // The entry's own address is that in the ELF file which perf would make of the code.
  const std::optional<FrameEntry> entry =
      ParseFrameEntry(TakeFrameEntry(entries), 0, *common, sizeof(uint64_t));
  if (!entry) return nullptr;
  found_ = unwind::RuleFromProgram(*common, *entry, entry->begin + (address - piece->first));
  return found_.kind == unwind::FrameRule::Kind::kDescribed ? &found_ : nullptr;
}

}  // namespace tracelode::perf
