#include "record/linux/perfetto/shim_entries.h"

#include <algorithm>
#include <array>

namespace tracelode::record {

std::vector<AddressRange> ShimEntriesOf(const ElfFile& program) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"malloc", "calloc", "realloc", "memalign", "aligned_alloc",
                                       "posix_memalign", "valloc", "pvalloc"});
  std::vector<AddressRange> entries;
  const ElfSection* table = program.Find(".dynsym");
  if (table == nullptr) return entries;
  const SharedSource texts = CachedSource(program.shared_source());
  for (const ElfFunction& function : program.Functions(*table)) {
    const std::string name = texts->ReadText(function.name_offset);
    const bool is_operator_new = name.starts_with("_Znwm") || name.starts_with("_Znam");
    if (!is_operator_new && std::find(kNames.begin(), kNames.end(), name) == kNames.end()) continue;
    const uint64_t offset = function.address - program.base_address();
    entries.push_back(AddressRange::OfSize(offset, function.size));
  }
  return entries;
}

}  // namespace tracelode::record
