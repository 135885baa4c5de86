#include "symbols/search/elf_search.h"

#include "binary/elf_file.h"
#include "symbols/search/running_system.h"

namespace tracelode {

void SearchForElfBinary(const std::string& path, const std::string& build_id,
                        const SymbolSources& sources,
                        const std::function<bool(const SharedSource&)>& judge) {
  const WantedModule module = {path,
                               {.debug_id = DebugIdOfBuildId(build_id), .build_id = build_id}};
  if (const std::optional<SymbolInput> vdso = RunningVdso(module); vdso && judge(vdso->source))
    return;

  const WantedFile wanted = WantedBinary(module);
  const auto examine = [&](const SymbolInput& input) {
    return (!build_id.empty() || input.is_vouched_for) && judge(input.source)
               ? std::nullopt
               : std::optional(SymbolFault{&kSymbolMismatch, input.name});
  };
  // The caller reports a binary that stays missing.
  std::vector<SymbolFault> faults;
  for (const bool is_remote : {false, true}) {
    for (const std::shared_ptr<SymbolSource>& source : sources) {
      if (source->is_remote() != is_remote) continue;
      source->Prepare({&wanted, 1});
      if (source->Search({wanted, examine, faults})) return;
    }
  }
}

}  // namespace tracelode
