#include "binary/plt_stubs.h"

#include <algorithm>

#include "base/containers/hash.h"

namespace tracelode {
namespace {

// Each stub jumps through a slot of the global offset table. Returns the stubs by their slots.
HashMap<uint64_t, PltStub> StubsBySlot(const ElfFile& elf, const ElfSection& section) {
  constexpr std::string_view kIndirectJump = "\xFF\x25";
  constexpr size_t kJumpSize = 6;
  const std::vector<uint8_t> code = elf.Read(section);
  // Those that are never bound lazily are short, unless they start with endbr64.
  const size_t size =
      section.name == ".plt.got" && AsText(code).starts_with(kIndirectJump) ? 8 : 16;
  HashMap<uint64_t, PltStub> stubs;
  for (size_t start = 0; start < code.size(); start += size) {
    const Bytes stub = SliceOf(code, start, size);
    const size_t jump = AsText(stub).find(kIndirectJump);
    if (jump == std::string_view::npos) continue;
    const uint64_t address = section.address + start;
    const auto distance =
        static_cast<int64_t>(LoadOrZero<int32_t>(stub, jump + kIndirectJump.size()));
    stubs[address + jump + kJumpSize + distance] = {address, address + size};
  }
  return stubs;
}

}  // namespace

std::vector<PltStub> PltStubsIn(const ElfFile& elf, const ElfSection& section) {
  constexpr uint16_t kAmd64 = 62;
  constexpr size_t kEntrySize = 24;  // Of a relocation, and of a symbol.
  const ElfSection* relocations = elf.Find(section.name == ".plt.got" ? ".rela.dyn" : ".rela.plt");
  if (elf.machine() != kAmd64 || relocations == nullptr) return {};
  const ElfSection* symbols = elf.Find(".dynsym");
  const ElfSection* names = elf.Find(".dynstr");

  const HashMap<uint64_t, PltStub> by_slot = StubsBySlot(elf, section);
  const std::vector<uint8_t> entries = elf.Read(*relocations);
  std::vector<PltStub> stubs;
  for (ByteReader reader(entries); reader.remaining() >= kEntrySize;) {
    const auto found = by_slot.find(reader.U64());
    const uint64_t symbol = reader.U64() >> 32;
    const uint64_t addend = reader.U64();
    if (found == by_slot.end()) continue;
    PltStub& stub = stubs.emplace_back(found->second);
    if (symbol == 0 || symbols == nullptr || names == nullptr) {
      stub.resolver = addend;
    } else {
      stub.name_offset =
          names->file_offset +
          LoadOrZero<uint32_t>(elf.source().Read(symbols->file_offset + symbol * kEntrySize, 4), 0);
    }
  }
  std::sort(stubs.begin(), stubs.end(),
            [](const PltStub& a, const PltStub& b) { return a.begin < b.begin; });
  return stubs;
}

}  // namespace tracelode
