// The scenario verbs for the events of runtimes and applications.
#include "support/etl/scenario.h"

namespace tracelode::test {
namespace {

constexpr const char* kJScriptGuid = "57277741-3638-4a4b-bdba-0ac6e45da56c";
constexpr uint16_t kStackItem = 6;
constexpr uint16_t kSchemaItem = 11;
constexpr uint16_t kTraitsItem = 12;

std::string WithSize(const ByteWriter& body) {
  return ByteWriter().U16(2 + body.bytes().size()).Raw(body.bytes()).bytes();
}

std::string ProviderGuid(const std::string& name) {
  static const std::map<std::string, std::string> kGuids = {
      {"Mozilla.FirefoxTraceLogger", "c923f508-96e4-5515-e32c-7539d1b10504"},
      {"Google.Chrome", "d2d578d9-2936-45b6-a09f-30e32715f42d"},
      {"Microsoft.MSEdgeBeta", "bd089baa-4e52-4794-a887-9e96868570d2"},
      {"Tracelode", "fe8bdfce-5f98-5aba-21f3-43358d448d7b"},
      {"V8.js", kJScriptGuid}};
  return kGuids.contains(name) ? kGuids.at(name) : "11111111-2222-3333-4444-555555555555";
}

}  // namespace

// Chakra and SpiderMonkey send the manifest's form. V8 has its own opcode, and adds a schema.
void ScenarioWriter::EmitJScript(uint16_t id, const ByteWriter& payload) {
  EtlRecord record = {.header = HeaderKind::kEvent,
                      .tid = line_->Id("tid"),
                      .provider = kJScriptGuid,
                      .id = id,
                      .opcode = 10,
                      .payload = payload.bytes()};
  if (line_->Text("engine") == "v8") {
    record.opcode = 1;
    record.extended_items[kSchemaItem] =
        WithSize(ByteWriter().U8(0).Narrow("MethodLoad").Narrow("ScriptContextID").U8(21));
    record.extended_items[kTraitsItem] = WithSize(ByteWriter().Narrow("V8.js"));
    record.payload.append(2, '\0');
  }
  Emit(record);
}

void ScenarioWriter::WriteScriptFunction() {
  static const std::map<std::string, uint16_t> kIds = {
      {"load", 9}, {"unload", 10}, {"present", 5}, {"rundown", 6}};
  ByteWriter payload = Payload();
  payload.Pointer(line_->Number("context"))
      .Pointer(line_->Number("start"))
      .U64(line_->Number("size", 0x100));
  payload.Zeros(8)
      .U64(line_->Number("source"))
      .U32(line_->Number("line"))
      .U32(line_->Number("column"));
  EmitJScript(kIds.at(action_), payload.Wide(line_->Text("name")));
}

void ScenarioWriter::WriteScriptSource() {
  static const std::map<std::string, uint16_t> kIds = {
      {"load", 41}, {"unload", 42}, {"present", 39}, {"rundown", 40}};
  ByteWriter payload = Payload();
  payload.U64(line_->Number("id"))
      .Pointer(line_->Number("context"))
      .U32(0)
      .Wide(line_->Text("url"));
  EmitJScript(kIds.at(action_), payload);
}

void ScenarioWriter::WriteManagedMethod() {
  const bool is_rundown = action_ == "present" || action_ == "rundown";
  ByteWriter payload = Payload();
  payload.U64(1)
      .U64(2)
      .U64(line_->Number("start"))
      .U32(line_->Number("size", 0x100))
      .U32(0x06000001)
      .U32(8);
  payload.Wide(line_->Text("type")).Wide(line_->Text("name")).Wide("void ()").U16(9);
  Emit({.header = HeaderKind::kEvent,
        .provider = is_rundown ? "a669021c-c450-4609-a035-5af59af4df18"
                               : "e13c0d23-ccbc-4e12-931b-d9cc2eee27e4",
        .id = static_cast<uint16_t>(action_ == "load" || action_ == "present" ? 143 : 144),
        .version = 1,
        .payload = payload.bytes()});
}

void ScenarioWriter::WriteTraceLoggingEvent() {
  ByteWriter schema;
  ByteWriter payload;
  schema.U8(0).Narrow(line_->Text("name"));
  for (const auto& [key, value] : line_->TypedFields()) {
    const std::vector<std::string> name_and_type = Split(key, ':');
    WriteField(name_and_type[1], value, schema.Narrow(name_and_type[0]), payload);
  }

  const std::string provider = line_->Text("provider", "Example");
  EtlRecord record = {.header = HeaderKind::kEvent,
                      .tid = line_->Id("tid"),
                      .provider = ProviderGuid(provider),
                      .opcode = static_cast<uint8_t>(line_->Number("opcode")),
                      .activity = line_->Text("activity"),
                      .payload = payload.bytes()};
  record.extended_items[kSchemaItem] = WithSize(schema);
  record.extended_items[kTraitsItem] = WithSize(ByteWriter().Narrow(provider));
  if (line_->Has("stack")) {
    const std::vector<std::string> frames = Split(line_->Text("stack"), ',');
    ByteWriter stack;
    stack.U64(0);
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame)
      stack.U64(ParseNumber(*frame));
    record.extended_items[kStackItem] = stack.bytes();
  }
  Emit(record);
}

void ScenarioWriter::WriteField(const std::string& type, const std::string& value,
                                ByteWriter& schema, ByteWriter& payload) const {
  // The type's code and size.
  static const std::map<std::string, std::pair<uint8_t, size_t>> kIntegers = {
      {"u8", {4, 1}}, {"i32", {7, 4}}, {"u32", {8, 4}}, {"i64", {9, 8}}, {"u64", {10, 8}}};
  // A time, as the performance counter shows it: the type's code and the units in a second.
  static const std::map<std::string, std::pair<uint8_t, int64_t>> kCounterTimes = {
      {"us", {10, 1'000'000}}, {"signed_us", {9, 1'000'000}}, {"signed_ms", {9, 1'000}}};

  if (kIntegers.contains(type)) {
    schema.U8(kIntegers.at(type).first);
    payload.Number(ParseNumber(value), kIntegers.at(type).second);
  } else if (kCounterTimes.contains(type)) {
    schema.U8(kCounterTimes.at(type).first);
    const int64_t ticks = Ticks(ParseTime(value));
    const auto frequency = static_cast<int64_t>(session_.frequency);
    const auto per_second = static_cast<uint64_t>(kCounterTimes.at(type).second);
    // In two parts, since the system clock's ticks are too large to multiply.
    payload.U64(ticks / frequency * per_second + ticks % frequency * per_second / frequency);
  } else if (type == "ticks") {
    schema.U8(10);
    payload.U64(Ticks(ParseTime(value)));
  } else if (type == "char") {
    schema.U8(0x80 | 4).U8(2);
    payload.Raw(value);
  } else if (type == "str") {
    schema.U8(2);
    payload.Narrow(value);
  } else if (type == "wstr") {
    schema.U8(1);
    payload.Wide(value);
  } else {
    // Anything else is the type's own bytes, in hexadecimal like the value.
    schema.Hex(type);
    payload.Hex(value);
  }
}

}  // namespace tracelode::test
