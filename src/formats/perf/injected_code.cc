#include "formats/perf/injected_code.h"

#include "base/text/glob.h"
#include "base/text/paths.h"

namespace tracelode::perf {

bool IsInjectedCodePath(std::string_view path) {
  return MatchesGlob(BaseName(path), "jitted-*-*.so");
}

void AddInjectedCode(const ElfFile& file, TimeNs time, AddressRange addresses,
                     LiveCodeResolver& names) {
  const ElfSection* table = file.Find(".symtab");
  if (table == nullptr) return;
  const std::vector<ElfFunction> functions = file.Functions(*table);
  if (functions.empty()) return;
  const std::string name = file.source().ReadText(functions.front().name_offset);
  names.Add({.addresses = addresses,
             .earliest = time,
             .latest = time,
             .name = {.function = name, .kind = CodeKind::kUnknown},
             .needs_parsing = true});
}

}  // namespace tracelode::perf
