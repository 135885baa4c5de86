#pragma once

#include <map>
#include <optional>
#include <string>

#include "record/linux/proc/process_memory.h"

namespace tracelode::record {

// Reads a running HotSpot by the tables that it keeps for debuggers, gHotSpotVMStructs and
// gHotSpotVMTypes. Whatever is missing or cannot be read is zero.
class HotSpotTables {
 public:
  // The addresses of libjvm's variables that start with kVariablePrefix, by the rest of their
  // names.
  using Variables = std::map<std::string, uint64_t>;
  static constexpr std::string_view kVariablePrefix = "gHotSpotVM";

  HotSpotTables(const Variables& variables, ProcessMemory& memory);

  // A field goes by a name such as "Method::_constMethod".
  bool Has(std::string_view field) const { return fields_.contains(field); }
  // Its offset, or the address of a static one, in the first of these that exists.
  uint64_t Place(std::initializer_list<std::string_view> fields) const;
  uint64_t SizeOf(std::string_view type) const;

  template <typename T>
  T At(uint64_t address) const {
    std::array<uint8_t, sizeof(T)> buffer = {};
    return LoadOrZero<T>(memory_.Read(address, buffer), 0);
  }
  template <typename T = uint64_t>
  T Field(uint64_t object, std::string_view field) const {
    return Has(field) ? At<T>(object + Place({field})) : T();
  }
  // Fewer if the memory ends.
  std::vector<uint8_t> BytesAt(uint64_t address, size_t size) const;
  std::string CStringAt(uint64_t address) const;
  ProcessMemory& memory() const { return memory_; }

 private:
  ProcessMemory& memory_;
  std::map<std::string, uint64_t, std::less<>> fields_;
  std::map<std::string, uint64_t, std::less<>> sizes_;
};

// HotSpot's UNSIGNED5 numbers. From JDK 20 on, no byte of one is zero.
uint32_t ReadUnsigned5(ByteReader& reader, bool excludes_zero);

}  // namespace tracelode::record
