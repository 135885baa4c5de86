#include "symbols/files/dwarf_handle_posix.h"

#include <fcntl.h>
#include <gelf.h>
#include <libdeflate.h>
#include <unistd.h>
#include <zstd.h>

#include <memory>
#include <string_view>

#include "base/io/inputs.h"
#include "base/os/parallel.h"

namespace tracelode {
namespace {

struct PackedSection {
  Elf_Scn* section = nullptr;
  GElf_Shdr header = {};
  GElf_Chdr compression = {};
  Bytes bytes;
};

bool IsOfUseForNames(const char* section_name) {
  const std::string_view name = section_name == nullptr ? "" : section_name;
  return name.starts_with(".debug_") && !name.starts_with(".debug_loc") &&
         !name.starts_with(".debug_mac") && name != ".debug_frame";
}

// Keeps libdw from expanding it.
void HideSection(PackedSection& packed) {
  packed.header.sh_type = SHT_NOBITS;
  gelf_update_shdr(packed.section, &packed.header);
}

// Those beyond the budget get no bytes.
std::vector<PackedSection> FindPackedSections(Elf* elf, uint64_t budget) {
  size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) return {};
  std::vector<PackedSection> found;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    PackedSection packed = {section};
    if (gelf_getshdr(section, &packed.header) == nullptr ||
        (packed.header.sh_flags & SHF_COMPRESSED) == 0) {
      continue;
    }
    if (!IsOfUseForNames(elf_strptr(elf, names, packed.header.sh_name))) {
      HideSection(packed);
      continue;
    }
    const Elf_Data* raw = elf_rawdata(section, nullptr);
    if (raw != nullptr && gelf_getchdr(section, &packed.compression) != nullptr &&
        packed.compression.ch_size <= budget) {
      budget -= packed.compression.ch_size;
      packed.bytes = SliceOf({static_cast<const uint8_t*>(raw->d_buf), raw->d_size},
                             gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT));
    }
    found.push_back(packed);
  }
  return found;
}

// Empty on failure.
Column<uint8_t> ExpandSection(const PackedSection& packed) {
  constexpr uint32_t kZstd = 2;
  const Bytes in = packed.bytes;
  if (in.empty()) return {};
  Column<uint8_t> out(packed.compression.ch_size);
  bool is_whole = false;
  if (packed.compression.ch_type == kZstd) {
    is_whole = ZSTD_decompress(out.data(), out.size(), in.data(), in.size()) == out.size();
  } else if (packed.compression.ch_type == ELFCOMPRESS_ZLIB) {
    const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> state(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    is_whole = state && libdeflate_zlib_decompress(state.get(), in.data(), in.size(), out.data(),
                                                   out.size(), nullptr) == LIBDEFLATE_SUCCESS;
  }
  if (!is_whole) return {};
  return out;
}

}  // namespace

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
  ExpandSections(ExpansionBudget(input.source->size()));
  dwarf_ = dwarf_begin_elf(elf_, DWARF_C_READ, nullptr);
}

DwarfHandle::~DwarfHandle() {
  dwarf_end(dwarf_);
  elf_end(elf_);
  if (descriptor_ >= 0) close(descriptor_);
}

// Debian 12's libelf expands only zlib, and slowly, so its views are pointed at our own copies.
void DwarfHandle::ExpandSections(uint64_t budget) {
  std::vector<PackedSection> sections = FindPackedSections(elf_, budget);
  expanded_sections_.resize(sections.size());
  ParallelFor(sections.size(),
              [&](size_t i) { expanded_sections_[i] = ExpandSection(sections[i]); });
  for (size_t i = 0; i < sections.size(); ++i) {
    Elf_Scn* section = sections[i].section;
    Elf_Data* data = elf_getdata(section, nullptr);
    if (expanded_sections_[i].empty() || data == nullptr) {
      lacks_a_section_ = true;
      HideSection(sections[i]);
      continue;
    }
    for (Elf_Data* view : {data, elf_rawdata(section, nullptr)}) {
      view->d_buf = expanded_sections_[i].data();
      view->d_size = expanded_sections_[i].size();
    }
    sections[i].header.sh_flags &= ~uint64_t{SHF_COMPRESSED};
    gelf_update_shdr(section, &sections[i].header);
  }
}

}  // namespace tracelode
