#include "symbols/files/dwarf_handle_posix.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>
#include <zstd.h>

#include <utility>

#include "base/inputs.h"

namespace tracelode {

DwarfHandle::DwarfHandle(const SymbolInput& input) {
  static const unsigned kStarted = elf_version(EV_CURRENT);
  if (kStarted == EV_NONE || !input.source) return;
  if (input.path.empty()) {
    image_ = input.source->Read(0, UINT64_MAX);
    elf_ = elf_memory(reinterpret_cast<char*>(image_.data()), image_.size());
  } else {
    descriptor_ = open(input.path.c_str(), O_RDONLY | O_CLOEXEC);
    elf_ = elf_begin(descriptor_, ELF_C_READ_MMAP_PRIVATE, nullptr);
  }
  if (elf_ == nullptr) return;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_, section)) != nullptr;)
    ExpandIfZstd(section);
  dwarf_ = dwarf_begin_elf(elf_, DWARF_C_READ, nullptr);
}

DwarfHandle::~DwarfHandle() {
  dwarf_end(dwarf_);
  elf_end(elf_);
  if (descriptor_ >= 0) close(descriptor_);
}

// Debian 12's libelf expands only zlib, so its view of the section is pointed at our own copy.
void DwarfHandle::ExpandIfZstd(Elf_Scn* section) {
  constexpr uint32_t kZstd = 2;
  GElf_Shdr header;
  GElf_Chdr compression;
  if (gelf_getshdr(section, &header) == nullptr || (header.sh_flags & SHF_COMPRESSED) == 0 ||
      gelf_getchdr(section, &compression) == nullptr || compression.ch_type != kZstd) {
    return;
  }
  Elf_Data* raw = elf_rawdata(section, nullptr);
  if (raw == nullptr || compression.ch_size > ExpansionBudget(raw->d_size)) return;
  const Bytes packed = SliceOf({static_cast<const uint8_t*>(raw->d_buf), raw->d_size},
                               gelf_fsize(elf_, ELF_T_CHDR, 1, EV_CURRENT));
  std::vector<uint8_t> expanded(compression.ch_size);
  if (ZSTD_decompress(expanded.data(), expanded.size(), packed.data(), packed.size()) !=
      expanded.size())
    return;

  for (Elf_Data* view : {elf_getdata(section, nullptr), raw}) {
    view->d_buf = expanded.data();
    view->d_size = expanded.size();
  }
  header.sh_flags &= ~uint64_t{SHF_COMPRESSED};
  gelf_update_shdr(section, &header);
  expanded_sections_.push_back(std::move(expanded));
}

}  // namespace tracelode
