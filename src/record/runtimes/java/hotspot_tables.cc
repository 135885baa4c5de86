#include "record/runtimes/java/hotspot_tables.h"

namespace tracelode::record {

HotSpotTables::HotSpotTables(const Variables& variables, ProcessMemory& memory) : memory_(memory) {
  constexpr size_t kMostEntries = 4096;
  constexpr uint64_t kLargestEntry = 256;
  const auto variable = [&](const std::string& name) {
    const auto symbol = variables.find(name);
    return symbol == variables.end() ? 0 : At<uint64_t>(symbol->second);
  };
  // Each table ends with an entry that has no type.
  const auto for_each_entry = [&](const std::string& table, const auto& visit) {
    const uint64_t stride = std::min(variable(table + "EntryArrayStride"), kLargestEntry);
    const uint64_t type_offset = variable(table + "EntryTypeNameOffset");
    const std::vector<uint8_t> entries = BytesAt(variable(table + "s"), stride * kMostEntries);
    for (size_t at = 0; at < entries.size(); at += stride) {
      const Bytes entry = SliceOf(entries, at, stride);
      const auto type = LoadOrZero<uint64_t>(entry, type_offset);
      if (type == 0) break;
      visit(CStringAt(type), entry);
    }
  };

  const uint64_t name = variable("StructEntryFieldNameOffset");
  const uint64_t is_static = variable("StructEntryIsStaticOffset");
  const uint64_t offset = variable("StructEntryOffsetOffset");
  const uint64_t address = variable("StructEntryAddressOffset");
  for_each_entry("Struct", [&](const std::string& type, Bytes entry) {
    fields_[type + "::" + CStringAt(LoadOrZero<uint64_t>(entry, name))] =
        LoadOrZero<uint64_t>(entry, LoadOrZero<uint32_t>(entry, is_static) != 0 ? address : offset);
  });
  const uint64_t size = variable("TypeEntrySizeOffset");
  for_each_entry("Type", [&](const std::string& type, Bytes entry) {
    sizes_[type] = LoadOrZero<uint64_t>(entry, size);
  });
}

uint64_t HotSpotTables::Place(std::initializer_list<std::string_view> fields) const {
  for (const std::string_view field : fields) {
    if (const auto found = fields_.find(field); found != fields_.end()) return found->second;
  }
  return 0;
}

uint64_t HotSpotTables::SizeOf(std::string_view type) const {
  const auto found = sizes_.find(type);
  return found == sizes_.end() ? 0 : found->second;
}

std::vector<uint8_t> HotSpotTables::BytesAt(uint64_t address, size_t size) const {
  constexpr size_t kLargestRead = size_t{4} << 20;
  std::vector<uint8_t> bytes(std::min(size, kLargestRead));
  bytes.resize(memory_.Read(address, bytes).size());
  return bytes;
}

std::string HotSpotTables::CStringAt(uint64_t address) const {
  std::array<uint8_t, 128> buffer = {};
  const std::string_view text = AsText(memory_.Read(address, buffer));
  return std::string(text.substr(0, text.find('\0')));
}

uint32_t ReadUnsigned5(ByteReader& reader, bool excludes_zero) {
  constexpr uint32_t kFirstHighByte = 192;
  constexpr int kBitsOfHighByte = 6;
  uint32_t value = 0;
  for (int index = 0; index < 5; ++index) {
    const uint32_t byte = reader.U8();
    value += (byte - (excludes_zero ? 1 : 0)) << (kBitsOfHighByte * index);
    if (byte < kFirstHighByte) break;
  }
  return value;
}

}  // namespace tracelode::record
