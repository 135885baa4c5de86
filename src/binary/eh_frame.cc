#include "binary/eh_frame.h"

#include <optional>
#include <utility>
#include <vector>

#include "base/containers/hash.h"

namespace tracelode {

void ForEachFrameEntry(const ElfFile& elf,
                       const std::function<void(uint64_t, const FrameEntry&)>& visit) {
  const ElfSection* section = elf.Find(".eh_frame");
  if (section == nullptr) return;
  const std::vector<uint8_t> content = elf.Read(*section);

  HashMap<uint64_t, std::optional<CommonFrameEntry>> commons;  // By their position.
  for (ByteReader entries(content); !entries.empty();) {
    const uint64_t start = content.size() - entries.remaining();
    uint64_t length = entries.U32();
    if (length == UINT32_MAX) length = entries.U64();
    const uint64_t body = content.size() - entries.remaining();
    ByteReader entry(entries.Take(length));
    const uint32_t distance_to_common = entry.U32();
    if (distance_to_common == 0) {
      commons[start] = ParseCommonFrameEntry(entry, elf.pointer_size());
    } else if (const std::optional<CommonFrameEntry>& common = commons[body - distance_to_common]) {
      const std::optional<FrameEntry> parsed =
          ParseFrameEntry(entry, section->address + body + 4, *common, elf.pointer_size());
      // The linker leaves the entries of discarded functions at address zero.
      if (parsed && parsed->begin > elf.base_address()) visit(section->address + start, *parsed);
    }
  }
}

FunctionRanges EhFrameRanges(const ElfFile& elf) {
  std::vector<FunctionRange> ranges;
  ForEachFrameEntry(elf, [&](uint64_t /*address*/, const FrameEntry& entry) {
    const uint64_t begin = entry.begin - elf.base_address();
    ranges.push_back({begin, begin + entry.size, begin});
  });
  return FunctionRanges(std::move(ranges));
}

}  // namespace tracelode
