#include "symbols/pdb/type_names.h"

#include <array>

#include "base/containers/search.h"

namespace tracelode::pdb {
namespace {

enum TypeKind : uint16_t {
  kClassType = 0x1504,
  kStructType = 0x1505,
  kUnionType = 0x1506,
  kEnumType = 0x1507,
  kInterfaceType = 0x1519,
  kFunctionId = 0x1601,
  kMethodId = 0x1602,
  kTextList = 0x1604,
  kTextId = 0x1605,
  kWideClassType = 0x1608,
  kWideStructType = 0x1609,
  kWideUnionType = 0x160A,
  kWideInterfaceType = 0x160B,
};

// A small number stands for itself, and a larger one says how many bytes follow.
void SkipNumber(ByteReader& reader) {
  constexpr auto kSizes = std::to_array<size_t>({1, 2, 2, 4, 4, 4, 8, 10, 16, 8, 8});
  const uint16_t first = reader.U16();
  if (first < 0x8000) return;
  const size_t form = first - 0x8000;
  reader.Skip(form < kSizes.size() ? kSizes[form] : SIZE_MAX);
}

}  // namespace

TypeStream::TypeStream(const MsfFile& msf, uint32_t stream) {
  const SharedSource whole = msf.Stream(stream);
  const std::vector<uint8_t> header = whole->Read(0, 56);
  const auto field = [&](size_t offset) { return LoadOrZero<uint32_t>(header, offset); };
  records_ = CachedSource(SliceSource(whole, field(4), field(16)));
  end_number_ = field(12);

  // The hash stream tells where a record starts about every 8 KB.
  signposts_.push_back({field(8), 0});
  const std::vector<uint8_t> table =
      msf.Stream(LoadOrZero<uint16_t>(header, 20))->Read(field(40), field(44));
  for (ByteReader reader(table); reader.remaining() >= sizeof(Signpost);) {
    const auto signpost = reader.Read<Signpost>();
    if (signpost.number > signposts_.back().number) signposts_.push_back(signpost);
  }
}

Record TypeStream::Find(uint32_t number, std::vector<uint8_t>& storage) {
  constexpr uint32_t kRecordsPerSignpost = 256;
  const Signpost* nearest = LastAtOrBefore(signposts_, number, &Signpost::number);
  if (nearest == nullptr || number >= end_number_) return {};

  uint64_t offset = nearest->offset;
  std::array<uint8_t, 4096> buffer;
  for (uint32_t current = nearest->number; current < number;) {
    const Bytes piece = records_->ReadInto(offset, buffer);
    if (piece.size() < 2) return {};
    size_t position = 0;
    for (; current < number && position + 2 <= piece.size(); ++current) {
      position += 2 + LoadOrZero<uint16_t>(piece, position);
    }
    offset += position;
    // Without a hash stream, each search would otherwise start at the first record.
    if (current >= signposts_.back().number + uint64_t{kRecordsPerSignpost}) {
      signposts_.push_back({current, static_cast<uint32_t>(offset)});
    }
  }
  return ReadRecord(*records_, offset, storage);
}

FunctionIds::FunctionIds(const MsfFile& msf) : types_(msf, 2), ids_(msf, 4) {}

std::string FunctionIds::NameOf(uint32_t id) {
  std::vector<uint8_t> storage;
  const Record record = ids_.Find(id, storage);
  if (record.kind != kFunctionId && record.kind != kMethodId) return "";
  ByteReader reader(record.body);
  const uint32_t owner = reader.U32();
  reader.Skip(4);  // The signature.
  std::string name = record.kind == kMethodId ? ClassName(owner) : TextOf(owner);
  if (!name.empty()) name += "::";
  return name.append(reader.CString());
}

std::string FunctionIds::TextOf(uint32_t id) {
  std::vector<uint8_t> storage;
  const auto own_part = [&](uint32_t part) {
    const Record record = ids_.Find(part, storage);
    return record.kind == kTextId ? ByteReader(SliceOf(record.body, 4)).CString() : "";
  };
  const Record record = ids_.Find(id, storage);
  if (record.kind != kTextId) return "";

  // A long text starts with a list of others.
  constexpr size_t kLongestText = size_t{64} << 10;
  std::vector<uint8_t> list_storage;
  const Record list = ids_.Find(LoadOrZero<uint32_t>(record.body, 0), list_storage);
  std::string text;
  ByteReader parts(list.kind == kTextList ? SliceOf(list.body, 4) : Bytes());
  while (parts.remaining() >= 4 && text.size() < kLongestText) text += own_part(parts.U32());
  return text.append(own_part(id));
}

uint32_t FunctionIds::TypeOf(uint32_t id) {
  std::vector<uint8_t> storage;
  return LoadOrZero<uint32_t>(ids_.Find(id, storage).body, 4);
}

std::string FunctionIds::ClassName(uint32_t type) {
  std::vector<uint8_t> storage;
  const Record record = types_.Find(type, storage);
  ByteReader reader(record.body);
  const auto skip = [&](size_t fixed_bytes, int numbers) {
    reader.Skip(fixed_bytes);
    for (int i = 0; i < numbers; ++i) SkipNumber(reader);
  };
  switch (record.kind) {
    case kClassType:
    case kStructType:
    case kInterfaceType:
      skip(16, 1);
      break;
    case kUnionType:
      skip(8, 1);
      break;
    case kEnumType:
      skip(12, 0);
      break;
    case kWideClassType:
    case kWideStructType:
    case kWideInterfaceType:
      skip(16, 2);
      break;
    case kWideUnionType:
      skip(8, 2);
      break;
    default:
      return "";
  }
  return std::string(reader.CString());
}

}  // namespace tracelode::pdb
