#include "symbols/pdb/address_map.h"

#include "base/containers/search.h"
#include "base/error.h"

namespace tracelode::pdb {
namespace {

// The PDBs of .NET's native images give only the sections' sizes. If those, a page for the headers
// and no gaps add up to the size of the loaded module, the sections can lie nowhere else.
std::vector<PeSection> PackSections(const std::vector<uint32_t>& sizes, uint64_t image_size) {
  constexpr uint64_t kPage = 4096;
  std::vector<PeSection> sections;
  uint64_t address = kPage;
  for (const uint32_t size : sizes) {
    sections.push_back({.address = static_cast<uint32_t>(address), .size = size});
    address += (size + kPage - 1) / kPage * kPage;
  }
  if (image_size == 0) {
    throw Error(
        "has no section headers, so it names only the frames of a trace that gives the "
        "module's size");
  }
  if (address != image_size) {
    throw Error("has no section headers, and its sections' sizes do not add up to the module's");
  }
  return sections;
}

}  // namespace

AddressMap::AddressMap(const MsfFile& msf, const DbiStream& dbi, uint64_t image_size)
    : omap_(msf.Stream(dbi.StreamOf(ExtraStream::kOmapToSource))) {
  const ExtraStream headers =
      is_rearranged() ? ExtraStream::kOriginalSectionHeaders : ExtraStream::kSectionHeaders;
  constexpr size_t kLongestTable = 40 * 1024;
  sections_ = ParsePeSections(msf.Stream(dbi.StreamOf(headers))->Read(0, kLongestTable));
  if (!sections_.empty()) return;
  if (is_rearranged()) throw Error("has an OMAP but not the section headers that go with it");
  sections_ = PackSections(dbi.ReadSectionSizes(), image_size);
}

std::optional<SectionOffset> AddressMap::Locate(uint64_t offset) {
  if (is_rearranged()) {
    if (moves_.empty()) {
      moves_.resize(omap_->size() / sizeof(Move));
      omap_->ReadInto(0, {reinterpret_cast<uint8_t*>(moves_.data()), moves_.size() * sizeof(Move)});
    }
    const Move* move = LastAtOrBefore(moves_, offset, &Move::from);
    if (move == nullptr || move->to == 0) return std::nullopt;
    offset = offset - move->from + move->to;
  }
  for (size_t i = 0; i < sections_.size(); ++i) {
    const PeSection& section = sections_[i];
    if (offset >= section.address && offset - section.address < section.size) {
      return SectionOffset{static_cast<uint16_t>(i + 1),
                           static_cast<uint32_t>(offset - section.address)};
    }
  }
  return std::nullopt;
}

}  // namespace tracelode::pdb
