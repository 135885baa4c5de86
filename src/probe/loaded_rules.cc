#include "probe/loaded_rules.h"

#include <dlfcn.h>
#include <link.h>

#include "base/containers/search.h"
#include "binary/frame_entry.h"
#include "unwind/call_frame_program.h"

namespace tracelode::probe {
namespace {

// Reads stay inside the module, wherever its tables point.
class LoadedModule {
 public:
  explicit LoadedModule(const dl_find_object& found)
      : bytes_(static_cast<const uint8_t*>(found.dlfo_map_start),
               static_cast<const uint8_t*>(found.dlfo_map_end)) {}

  Bytes From(uint64_t address, uint64_t count = UINT64_MAX) const {
    return SliceOf(bytes_, address - reinterpret_cast<uint64_t>(bytes_.data()), count);
  }
  // The bytes after the entry's length.
  ByteReader EntryAt(uint64_t address) const {
    return ByteReader(From(address + 4, LoadOrZero<uint32_t>(From(address), 0)));
  }

 private:
  Bytes bytes_;
};

}  // namespace

unwind::FrameRule LoadedRuleAt(uint64_t address) {
  // Unlike dl_iterate_phdr, this takes no lock.
  dl_find_object found;
  if (_dl_find_object(reinterpret_cast<void*>(address), &found) != 0) return {};
  const auto origin = reinterpret_cast<uint64_t>(found.dlfo_eh_frame);
  // For a program with gaps between its segments, such as Node, the answer covers only one of them.
  if (_dl_find_object(found.dlfo_eh_frame, &found) != 0) return {};
  const LoadedModule module(found);
  const Bytes header = module.From(origin);
  if (LoadOrZero<uint32_t>(header, 0) != kUsualFrameIndex) return {};

  const Bytes rows = SliceOf(header, kFrameIndexHeaderSize,
                             uint64_t{LoadOrZero<uint32_t>(header, 8)} * sizeof(FrameIndexRow));
  const std::span index(reinterpret_cast<const FrameIndexRow*>(rows.data()),
                        rows.size() / sizeof(FrameIndexRow));
  const FrameIndexRow* row =
      LastAtOrBefore(index, static_cast<int64_t>(address - origin),
                     [](const FrameIndexRow& other) { return int64_t{other.code}; });
  if (row == nullptr) return {};

  const uint64_t body = origin + row->entry + 4;
  ByteReader own = module.EntryAt(body - 4);
  ByteReader shared = module.EntryAt(body - own.U32());
  if (shared.U32() != 0) return {};
  const std::optional<CommonFrameEntry> common = ParseCommonFrameEntry(shared, sizeof(void*));
  if (!common) return {};
  const std::optional<FrameEntry> entry = ParseFrameEntry(own, body + 4, *common, sizeof(void*));
  if (!entry || address - entry->begin >= entry->size) return {};
  return unwind::RuleFromProgram(*common, *entry, address);
}

uint64_t UnloadCount() {
  uint64_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* result) {
        *static_cast<uint64_t*>(result) = info->dlpi_subs;
        return 1;
      },
      &count);
  return count;
}

}  // namespace tracelode::probe
