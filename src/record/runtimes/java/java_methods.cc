#include "record/runtimes/java/java_methods.h"

#include <algorithm>
#include <protozero/varint.hpp>

#include "base/containers/search.h"
#include "base/text/utf8.h"
#include "trace/code/jit_frames.h"

namespace tracelode::record {

uint32_t JavaMethod::LineOf(uint32_t bytecode_index) const {
  const Line* found = LastAtOrBefore(lines, bytecode_index, &Line::bytecode_index);
  return found != nullptr ? found->line : 0;
}

// JDK 8 has one code heap, and calls its HotSpot version 25.
JavaMethods::JavaMethods(const HotSpotTables& tables, Trace& trace)
    : tables_(tables),
      trace_(trace),
      excludes_zero_bytes_(!tables.Has("CodeCache::_heap") &&
                           tables.Field<int32_t>(0, "Abstract_VM_Version::_vm_major_version") >=
                               20) {}

std::shared_ptr<const JavaMethod> JavaMethods::At(uint64_t address, TimeNs time, TimeNs now) {
  constexpr size_t kMostKnown = 65'536;
  if (known_.size() == kMostKnown) known_.clear();
  Known& known = known_[address];
  if (known.method && time <= known.seen_at) return known.method;
  if (!known.method || !known.fingerprint.IsUnchangedOrGone(tables_.memory()))
    known = Read(address);
  known.seen_at = now;
  return known.method;
}

JavaMethods::Known JavaMethods::Read(uint64_t address) const {
  Known known;
  const auto follow = [&](uint64_t place) {
    const auto word = tables_.At<uint64_t>(place);
    known.fingerprint.Add(place, word);
    return word;
  };
  const uint64_t constant_part = follow(address + tables_.Place({"Method::_constMethod"}));
  const uint64_t pool = follow(constant_part + tables_.Place({"ConstMethod::_constants"}));
  const uint64_t holder = tables_.Field(pool, "ConstantPool::_pool_holder");
  // A stray word does not lead back to where it began.
  const uint64_t current_pool = tables_.Field(holder, "InstanceKlass::_constants");
  if (holder == 0 || tables_.Field(current_pool, "ConstantPool::_pool_holder") != holder) return {};

  const auto constant = [&](uint16_t index) {
    return index == 0 ? ""
                      : TextOf(follow(pool + tables_.SizeOf("ConstantPool") + uint64_t{8} * index));
  };
  std::string name = TextOf(follow(holder + tables_.Place({"Klass::_name"})));
  const std::string own_name =
      constant(tables_.Field<uint16_t>(constant_part, "ConstMethod::_name_index"));
  if (name.empty() || own_name.empty()) return {};
  std::string file =
      constant(tables_.Field<uint16_t>(pool, "ConstantPool::_source_file_name_index") |
               tables_.Field<uint16_t>(holder, "InstanceKlass::_source_file_name_index"));
  if (!file.empty()) file.insert(0, name.substr(0, name.rfind('/') + 1));
  // A lambda's class has its address in its name, which would differ in each run.
  name.resize(std::min({name.size(), name.find("+0x"), name.find("/0x")}));
  std::replace(name.begin(), name.end(), '/', '.');
  name += "." + own_name;

  JavaMethod method = {.lines = ReadLines(constant_part)};
  // Its first line tells overloads apart.
  method.function = InternJitFunction(
      {.function = name, .url = file, .line = method.LineOf(0), .kind = CodeKind::kJava}, trace_);
  known.method = std::make_shared<const JavaMethod>(std::move(method));
  return known;
}

std::string JavaMethods::TextOf(uint64_t symbol) const {
  return NarrowToUtf8(tables_.BytesAt(symbol + tables_.Place({"Symbol::_body", "Symbol::_body[0]"}),
                                      tables_.Field<uint16_t>(symbol, "Symbol::_length")));
}

// The table follows the bytecode. A byte holds both differences, or says that two numbers do.
std::vector<JavaMethod::Line> JavaMethods::ReadLines(uint64_t constant_part) const {
  constexpr uint8_t kHasLines = 1;
  constexpr uint8_t kLongForm = 0xFF;
  const uint64_t flags = tables_.Place({"ConstMethod::_flags", "ConstMethod::_flags._flags"});
  if ((tables_.At<uint8_t>(constant_part + flags) & kHasLines) == 0) return {};
  const uint64_t size =
      uint64_t{8} * tables_.Field<uint32_t>(constant_part, "ConstMethod::_constMethod_size");
  const uint64_t start = tables_.SizeOf("ConstMethod") +
                         tables_.Field<uint16_t>(constant_part, "ConstMethod::_code_size");
  const std::vector<uint8_t> table =
      tables_.BytesAt(constant_part + start, size - std::min(size, start));

  std::vector<JavaMethod::Line> lines;
  JavaMethod::Line row;
  ByteReader reader(table);
  const auto signed_number = [&] {
    return static_cast<uint32_t>(
        protozero::decode_zigzag32(ReadUnsigned5(reader, excludes_zero_bytes_)));
  };
  for (uint8_t step = reader.U8(); step != 0; step = reader.U8()) {
    row.bytecode_index += step == kLongForm ? signed_number() : step >> 3;
    row.line += step == kLongForm ? signed_number() : step & 7;
    lines.push_back(row);
  }
  SortBy(lines, [](const JavaMethod::Line& line) { return line.bytecode_index; });
  return lines;
}

}  // namespace tracelode::record
