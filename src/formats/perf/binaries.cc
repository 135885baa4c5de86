#include "formats/perf/binaries.h"

#include <fmt/core.h>

#include <chrono>
#include <utility>

#include "base/error.h"
#include "base/os/system.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "base/text/utf8.h"

namespace tracelode::perf {
namespace {

std::string PathWithoutNote(std::string_view path) {
  constexpr std::string_view kDeleted = " (deleted)";
  if (path.ends_with(kDeleted)) path.remove_suffix(kDeleted.size());
  return NarrowToUtf8(AsBytes(path));
}

bool IsCLibrary(std::string_view name) {
  return name.starts_with("libc.so") || name.starts_with("libc-2.") ||
         name.starts_with("libpthread") || name.starts_with("ld-musl");
}

// Records hold 20 bytes of an id: a longer one is cut, and older files pad a shorter one.
bool IsSameBuild(std::string_view own, std::string_view recorded) {
  constexpr size_t kRecordedDigits = 40;
  own = own.substr(0, kRecordedDigits);
  return !own.empty() && TakePrefix(recorded, own) &&
         recorded.find_first_not_of('0') == std::string_view::npos;
}

// The functions that call main() and a thread's first function are not exported, but each stands
// just before one that is.
std::vector<AddressRange> ThreadStartsIn(const ElfFile& elf) {
  constexpr uint64_t kReach = 0x600;
  const ElfSection* table = elf.Find(".dynsym");
  if (table == nullptr) return {};
  const SharedSource names = CachedSource(elf.shared_source());
  std::vector<AddressRange> ranges;
  for (const ElfFunction& function : elf.Functions(*table)) {
    const std::string name = names->ReadText(function.name_offset);
    const uint64_t start = function.address - elf.base_address();
    if (name == "__libc_start_main") ranges.push_back({start - kReach, start + function.size});
    if (name == "pthread_create") ranges.push_back({start - kReach, start});
  }
  return ranges;
}

}  // namespace

bool MayBeMappedFile(const MappingRecord& mapping, const std::string& path) {
  if (!mapping.build_id.empty()) return true;
  // An overlay file system puts the number of its layer into the upper bits.
  const std::optional<uint64_t> inode = InodeOf(path);
  if (!inode || static_cast<uint32_t>(*inode) != static_cast<uint32_t>(mapping.inode)) return false;

  // A linker's new file often gets the old one's inode, and cp keeps it.
  const FileStamps stamps = StampsOf(path).value_or(FileStamps());
  if (stamps.inode_generation != 0 && mapping.inode_generation != 0 &&
      stamps.inode_generation != mapping.inode_generation)
    return false;
  // A time in the future is by another machine's clock.
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  return !mapping.mapped_by || stamps.changed_at <= *mapping.mapped_by ||
         stamps.changed_at > now.count();
}

std::optional<ElfFile> Binaries::Find(const MappingRecord& mapping) const {
  std::optional<ElfFile> found;
  search_(mapping, [&](const SharedSource& file) {
    if (!file || !ElfFile::StartsLike(file->Read(0, 4))) return false;
    try {
      ElfFile elf(file);
      const bool fits = mapping.build_id.empty() || IsSameBuild(elf.build_id(), mapping.build_id);
      if (fits && !elf.segments().empty()) found = std::move(elf);
    } catch (const Error&) {
      // It counts as missing.
    }
    return found.has_value();
  });
  return found;
}

Binary* Binaries::OfMemoryFile(const MappingRecord& mapping) {
  if (mapping.build_id.empty() && other_memory_files_.contains(mapping.inode)) return nullptr;
  if (!mapping.build_id.empty() || Find(mapping)) return &Of(mapping);
  other_memory_files_.insert(mapping.inode);
  return nullptr;
}

Binary& Binaries::Of(const MappingRecord& mapping) {
  const std::string path = PathWithoutNote(mapping.path);
  if (const auto known = by_identity_.find({path, mapping.build_id});
      known != by_identity_.end() && known->second.elf) {
    return known->second;
  }

  std::optional<ElfFile> elf = Find(mapping);
  const std::string debug_id = elf ? elf->DebugId() : "";
  const uint32_t checksum = elf ? elf->Checksum() : 0;
  const std::string id = !elf || !mapping.build_id.empty() ? mapping.build_id
                         : elf->build_id().empty() ? fmt::format("{} {}", debug_id, checksum)
                                                   : elf->build_id();
  Binary& binary = by_identity_[{path, elf ? id : "missing " + id}];
  if (binary.module.valid()) return binary;

  // Without the file, offsets count in the file and not in memory. An identity would then let
  // symbols give them wrong names.
  Module module = {.path = trace_.strings.Intern(path)};
  if (elf) {
    const ElfSegment& last = elf->segments().back();
    module.size = last.address + last.memory_size - elf->base_address();
    module.checksum = checksum;
    module.debug_id = trace_.strings.Intern(debug_id);
    module.build_id = trace_.strings.Intern(elf->build_id());
    binary.rules.emplace(binary.elf.emplace(std::move(*elf)));
  }
  binary.module = trace_.modules.Intern(module);
  binary.path = path;
  binary.is_c_library = IsCLibrary(BaseName(path));
  binary.is_call_probe = BaseName(path) == kCallProbeName;
  if (binary.is_c_library && binary.elf) binary.thread_starts = ThreadStartsIn(*binary.elf);
  return binary;
}

void SearchHereAndElsewhere(const MappingRecord& mapping, const BinaryJudge& judge,
                            const BinarySearch& elsewhere) {
  const bool is_local = mapping.path.starts_with('/') && !mapping.path.starts_with("//");
  if (is_local && MayBeMappedFile(mapping, mapping.path) && judge(TryOpenFile(mapping.path)))
    return;
  if (elsewhere) elsewhere(mapping, judge);
}

}  // namespace tracelode::perf
