#include "record/linux/loop/live_code.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "record/linux/proc/proc_files.h"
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

bool IsStillMapped(const perf::MappingRecord& mapping) {
  if (!mapping.build_id.empty() || mapping.is_memory_file()) return false;
  const std::vector<perf::MappingRecord> now = CodeMappingsOf(mapping.pid);
  return std::any_of(now.begin(), now.end(), [&](const perf::MappingRecord& other) {
    return other.inode == mapping.inode && other.addresses.Contains(mapping.addresses.begin);
  });
}

}  // namespace

void FindLiveBinary(const perf::MappingRecord& mapping, const perf::BinaryJudge& judge) {
  if (mapping.path == "[vdso]") {
    static const SharedSource kVdso = OwnVdso();
    if (mapping.addresses.begin > UINT32_MAX) judge(kVdso);
    return;
  }
  const std::string process = fmt::format("/proc/{}", mapping.pid);
  const auto offer = [&](const perf::MappingRecord& known, const std::string& path) {
    return perf::MayBeMappedFile(known, path) && judge(TryOpenFile(path));
  };
  if (offer(mapping, mapping.path) || offer(mapping, process + "/root" + mapping.path)) return;

  // A file that is in use keeps its inode, and its deletion counts as a change.
  perf::MappingRecord in_use = mapping;
  in_use.mapped_by.reset();
  if (offer(in_use, fmt::format("{}/map_files/{:x}-{:x}", process, mapping.addresses.begin,
                                mapping.addresses.end)) ||
      offer(in_use, process + "/exe"))
    return;
  for (const std::string& path : DescriptorsFor(mapping.pid, mapping.path)) {
    if (offer(in_use, path)) return;
  }
  // chmod and ln count as changes too, but the process would hardly outlive a real one.
  if (IsStillMapped(mapping)) offer(in_use, mapping.path);
}

std::shared_ptr<SymbolSource> MakeHeldBinarySource(const perf::Binaries& binaries) {
  return std::make_shared<HeldBinarySource>(binaries);
}

}  // namespace tracelode::record
