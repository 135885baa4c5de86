#include "record/linux/live_code.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "record/linux/proc_files.h"
#include "symbols/search/running_system.h"

namespace tracelode::record {
namespace {

class HeldBinarySource : public SymbolSource {
 public:
  explicit HeldBinarySource(const perf::Binaries& binaries) : binaries_(binaries) {}

  bool Search(const FileSearch& search) override {
    if (search.wanted.role != FileRole::kElfProgram) return false;
    const std::vector<std::string>& paths = search.wanted.own_paths;
    bool was_taken = false;
    binaries_.ForEach([&](const perf::Binary& binary) {
      if (was_taken || !binary.elf ||
          std::find(paths.begin(), paths.end(), binary.path) == paths.end())
        return;
      was_taken = !search.Examine({binary.path, binary.elf->shared_source()});
    });
    return was_taken;
  }

 private:
  const perf::Binaries& binaries_;
};

}  // namespace

void FindLiveBinary(const perf::MappingRecord& mapping, const perf::BinaryJudge& judge) {
  if (mapping.path == "[vdso]") {
    static const SharedSource kVdso = OwnVdso();
    if (mapping.addresses.begin > UINT32_MAX) judge(kVdso);
    return;
  }
  const std::string process = fmt::format("/proc/{}", mapping.pid);
  for (const std::string& path : {mapping.path, fmt::format("{}/root{}", process, mapping.path),
                                  fmt::format("{}/map_files/{:x}-{:x}", process,
                                              mapping.addresses.begin, mapping.addresses.end),
                                  process + "/exe"}) {
    if (perf::MayBeMappedFile(mapping, path) && judge(TryOpenFile(path))) return;
  }
}

std::shared_ptr<SymbolSource> MakeHeldBinarySource(const perf::Binaries& binaries) {
  return std::make_shared<HeldBinarySource>(binaries);
}

}  // namespace tracelode::record
