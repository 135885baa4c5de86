#include "symbols/pdb/publics.h"

#include <algorithm>
#include <array>

#include "symbols/demangle.h"
#include "symbols/names.h"
#include "symbols/pdb/codeview.h"

namespace tracelode::pdb {

Publics::Publics(const MsfFile& msf, const DbiStream& dbi)
    : is_x86_(dbi.machine() == PeMachine::kX86),
      records_(CachedSource(msf.Stream(dbi.records_stream()))) {
  constexpr uint64_t kHeaderSize = 28;
  const SharedSource index = msf.Stream(dbi.publics_stream());
  const std::vector<uint8_t> header = index->Read(0, kHeaderSize);
  const auto name_index_size = LoadOrZero<uint32_t>(header, 0);
  const std::vector<uint8_t> table =
      index->Read(kHeaderSize + name_index_size, LoadOrZero<uint32_t>(header, 4));
  for (ByteReader reader(table); reader.remaining() >= 4;) by_address_.push_back(reader.U32());
}

const Publics::Symbol* Publics::Preceding(uint64_t address) {
  constexpr ptrdiff_t kMostAliases = 16;
  if (latest_ && address >= latest_->address && address < latest_end_) return &*latest_;
  latest_.reset();
  const auto after =
      std::partition_point(by_address_.begin(), by_address_.end(),
                           [&](uint32_t record) { return AddressOf(record) <= address; });
  if (after == by_address_.begin()) return nullptr;

  Symbol symbol = {AddressOf(after[-1]), NameOf(after[-1])};
  if (symbol.decorated_name.empty()) return nullptr;
  const ptrdiff_t candidates = std::min(after - by_address_.begin(), kMostAliases);
  for (ptrdiff_t back = 2;
       back <= candidates && !symbol.is_folded && AddressOf(after[-back]) == symbol.address;
       ++back) {
    symbol.is_folded = AreOfTwoFunctions(Undecorate(symbol.decorated_name, is_x86_),
                                         Undecorate(NameOf(after[-back]), is_x86_));
  }
  latest_ = std::move(symbol);
  latest_end_ = after == by_address_.end() ? UINT64_MAX : AddressOf(*after);
  return &*latest_;
}

std::string Publics::NameOf(uint32_t record) const {
  constexpr uint16_t kPublicSymbol = 0x110E;
  std::vector<uint8_t> storage;
  const Record symbol = ReadRecord(*records_, record, storage);
  return std::string(symbol.kind == kPublicSymbol ? ByteReader(SliceOf(symbol.body, 10)).CString()
                                                  : "");
}

uint64_t Publics::AddressOf(uint32_t record) const {
  std::array<uint8_t, 6> buffer;
  const Bytes fields = records_->ReadInto(uint64_t{record} + 8, buffer);
  return SectionOffset{LoadOrZero<uint16_t>(fields, 4), LoadOrZero<uint32_t>(fields, 0)}.Key();
}

}  // namespace tracelode::pdb
