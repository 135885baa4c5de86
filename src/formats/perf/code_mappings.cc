#include "formats/perf/code_mappings.h"

#include <algorithm>

#include "base/containers/search.h"

namespace tracelode::perf {

CodeMapping CodeMapping::Of(const MappingRecord& mapping, Binary& binary) {
  const AddressRange& addresses = mapping.addresses;
  CodeMapping code = {addresses.begin, addresses.end, &binary, binary.module,
                      addresses.begin - mapping.file_offset};
  if (!binary.elf) return code;

  // Segments can share a page of the file, and each is at its own distance from its address.
  const ElfSegment* mapped = nullptr;
  for (const ElfSegment& segment : binary.elf->segments()) {
    const bool overlaps =
        segment.file_offset + segment.file_size > mapping.file_offset &&
        segment.file_offset < mapping.file_offset + (addresses.end - addresses.begin);
    if (overlaps && (mapped == nullptr || (segment.is_code && !mapped->is_code))) mapped = &segment;
  }
  if (mapped != nullptr) {
    code.base += mapped->file_offset - (mapped->address - binary.elf->base_address());
  }
  return code;
}

std::vector<CodeMapping> CodeMappings::Map(const CodeMapping& mapping) {
  if (mapping.end <= mapping.begin) return {};
  const auto first =
      std::partition_point(mappings_.begin(), mappings_.end(),
                           [&](const auto& other) { return other.end <= mapping.begin; });
  const auto last = std::partition_point(
      first, mappings_.end(), [&](const CodeMapping& other) { return other.begin < mapping.end; });
  std::vector<CodeMapping> covered(first, last);

  std::vector<CodeMapping> pieces = {mapping};
  if (!covered.empty() && covered.front().begin < mapping.begin) {
    pieces.insert(pieces.begin(), covered.front())->end = mapping.begin;
  }
  if (!covered.empty() && covered.back().end > mapping.end) {
    pieces.emplace_back(covered.back()).begin = mapping.end;
  }
  mappings_.insert(mappings_.erase(first, last), pieces.begin(), pieces.end());
  return covered;
}

std::optional<CodeMapping> CodeMappings::AsMovedToHugePages(AddressRange addresses) const {
  constexpr uint64_t kHugePage = uint64_t{2} << 20;
  if (addresses.begin % kHugePage != 0 || addresses.end % kHugePage != 0) return std::nullopt;
  for (const uint64_t neighbour : {addresses.begin, addresses.begin - 1}) {
    const CodeMapping* mapping = Find(neighbour);
    if (mapping == nullptr || mapping->binary == nullptr) continue;
    // A library may have been unloaded, but no program is.
    const std::optional<ElfFile>& elf = mapping->binary->elf;
    if (!elf || elf->entry_address() == 0) continue;
    for (const ElfSegment& segment : elf->segments()) {
      const AddressRange loaded = AddressRange::OfSize(
          mapping->base + segment.address - elf->base_address(), segment.memory_size);
      if (!segment.is_code || !loaded.Contains(addresses.begin) || addresses.end > loaded.end)
        continue;
      return CodeMapping{addresses.begin, addresses.end, mapping->binary, mapping->module,
                         mapping->base};
    }
  }
  return std::nullopt;
}

const CodeMapping* CodeMappings::Search(uint64_t address) const {
  const CodeMapping* found = RowContaining(mappings_, address);
  if (found != nullptr) latest_ = found - mappings_.data();
  return found;
}

}  // namespace tracelode::perf
