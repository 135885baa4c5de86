// What the recorder reads from a running Node, JVM or browser, and the rules in a jitdump.
#include <algorithm>
#include <cstring>
#include <map>

#include "formats/perf/generated_rules.h"
#include "fuzz/parts.h"
#include "record/runtimes/java/java_frames.h"
#include "record/runtimes/node/attach/v8_frames.h"
#include "relay/devtools_relay.h"

namespace tracelode::fuzz {
namespace {

// An input is a process's memory from here on. It begins with a stack of two frames.
constexpr uint64_t kMemoryStart = uint64_t{1} << 40;
constexpr uint64_t kInstructionSlot = 0;
constexpr uint64_t kCompiledFrame = 48;
constexpr uint64_t kInterpretedFrame = 96;
constexpr uint64_t kInterpreterSlot = 96;
constexpr uint64_t kStackSize = 128;

class InputMemory : public record::ProcessMemory {
 public:
  explicit InputMemory(Bytes bytes) : bytes_(bytes) {}

  Bytes Read(uint64_t address, std::span<uint8_t> buffer) override {
    const Bytes part = SliceOf(bytes_, address - kMemoryStart, buffer.size());
    std::copy(part.begin(), part.end(), buffer.begin());
    return buffer.first(part.size());
  }
  std::vector<uint64_t> ReadWords(std::span<const uint64_t> addresses) override {
    std::vector<uint64_t> words;
    for (const uint64_t address : addresses)
      words.push_back(LoadOrZero<uint64_t>(bytes_, address - kMemoryStart));
    return words;
  }

 private:
  Bytes bytes_;
};

class MemoryImage {
 public:
  uint64_t Add(const std::vector<uint64_t>& words, std::string_view bytes = {}) {
    text_.resize((text_.size() + 31) / 32 * 32);
    const uint64_t address = kMemoryStart + text_.size();
    text_.append(reinterpret_cast<const char*>(words.data()), words.size() * 8).append(bytes);
    return address;
  }
  uint64_t AddText(std::string_view text) { return Add({}, std::string(text) + '\0'); }
  void Set(uint64_t address, uint64_t word) {
    std::memcpy(&text_[address - kMemoryStart], &word, 8);
  }
  const std::string& text() const { return text_; }

 private:
  std::string text_ = std::string(kStackSize, 0);
};

// Returns whether both frames and an inlined call got names.
bool NameInputsStack(perf::FrameNamer& namer, Bytes memory, FrameIndex interpreter,
                     const Trace& trace) {
  const std::array<unwind::WalkedFrame, 2> frames = {
      {{LoadOrZero<uint64_t>(memory, kInstructionSlot)},
       {LoadOrZero<uint64_t>(memory, kInterpreterSlot), true}}};
  const std::array pointers = {kMemoryStart + kCompiledFrame, kMemoryStart + kInterpretedFrame};
  std::vector<perf::PendingStack::Entry> entries;
  for (const TimeNs time : {0, 2}) {
    entries = {{.address = frames[0].address},
               {.address = frames[1].address, .frame = interpreter}};
    namer.Name(time, {frames, pointers, kMemoryStart, SliceOf(memory, 0, kStackSize)}, entries);
    Require(entries.size() >= frames.size(), "no frame is lost");
  }
  for (const JitFunction& function : trace.jit_functions) {
    RequireUtf8(trace.strings[function.name]);
    RequireUtf8(trace.strings[function.url]);
  }
  return entries.size() == 3 && entries.back().frame.valid() &&
         trace.frames[entries.back().frame].tier() == Tier::kInterpreter;
}

// That of Node 22.
constexpr record::V8Layout kV8Layout = {.types = {.bytecode = 205,
                                                  .code = 206,
                                                  .instruction_stream = 210,
                                                  .debug_info = 154,
                                                  .interpreter_data = 207,
                                                  .scope_info = 272,
                                                  .script = 167,
                                                  .shared_info = 274,
                                                  .shared_info_wrapper = 195},
                                        .function_shared_info = 32,
                                        .shared_info_scope = 16,
                                        .shared_info_script = 32,
                                        .code_data = 8,
                                        .code_positions = 16,
                                        .code_stream = 32,
                                        .code_start = 40,
                                        .code_flags = 48,
                                        .code_size = 52,
                                        .scope_first_local = 3,
                                        .deopt_literals = 2,
                                        .deopt_optimization_id = 5,
                                        .deopt_shared_info = 6,
                                        .deopt_inlining_positions = 7,
                                        .regexp_kind = 3,
                                        .baseline_kind = 10,
                                        .wasm_frame_type = 4};

constexpr uint64_t kHotSpotVariables = kMemoryStart + kStackSize;
constexpr auto kHotSpotVariableNames = std::to_array<const char*>(
    {"Structs", "StructEntryArrayStride", "StructEntryTypeNameOffset", "StructEntryFieldNameOffset",
     "StructEntryIsStaticOffset", "StructEntryOffsetOffset", "StructEntryAddressOffset", "Types",
     "TypeEntryArrayStride", "TypeEntryTypeNameOffset", "TypeEntrySizeOffset"});

// Each field of a class takes one word, in the order given.
void AddHotSpotTables(const std::map<std::string, std::vector<const char*>>& classes,
                      uint64_t heap_variable, MemoryImage& image) {
  std::vector<uint64_t> fields = {image.AddText("CodeCache"), image.AddText("_heap"), heap_variable,
                                  0};
  std::vector<uint64_t> types;
  for (const auto& [name, members] : classes) {
    const uint64_t type = image.AddText(name);
    types.insert(types.end(), {type, 8 * members.size()});
    for (size_t index = 0; index < members.size(); ++index)
      fields.insert(fields.end(), {type, image.AddText(members[index]), 8 * index, 0});
  }
  fields.push_back(0);
  types.push_back(0);
  image.Set(kHotSpotVariables, image.Add(fields));
  image.Set(kHotSpotVariables + 56, image.Add(types));
}

}  // namespace

bool RunV8Memory(std::string_view input) {
  Trace trace;
  record::V8FrameNamer namer(kV8Layout, std::make_unique<InputMemory>(AsBytes(input)), trace,
                             [] { return 1; });
  return NameInputsStack(namer, AsBytes(input), trace.frames.Intern(Frame::Address(1)), trace);
}

Seeds V8MemorySeeds(const std::string& /*folder*/) {
  MemoryImage image;
  const uint64_t meta_map = image.Add({0, 0}) + 1;
  image.Set(meta_map - 1, meta_map);
  const auto integer = [](uint64_t value) { return value << 32; };
  const auto object = [&](uint64_t type, std::vector<uint64_t> words, std::string_view bytes = {}) {
    words.insert(words.begin(), image.Add({meta_map, type << 32}) + 1);
    return image.Add(words, bytes) + 1;
  };
  const auto string = [&](std::string_view text) {
    return object(8, {integer(text.size())}, text);
  };
  const uint64_t source = object(41, {integer(12), string("f(){\n"),
                                      object(43, {integer(7), string("  g(){}\n}"), integer(1)})});
  const uint64_t script = object(167, {source, string("app.js"), 0, 0, 0, 0, 0, integer(7)});
  const uint64_t bytecode = object(205, {integer(4), 0, 0, 0});
  const auto function = [&](std::string_view name, uint64_t start) {
    return object(
        274,
        {bytecode, object(272, {0, 0, 0, string(name), 0, string(""), integer(start)}), 0, script});
  };
  const uint64_t outer = function("f", 1);
  const uint64_t closure = object(2066, {0, 0, 0, outer});
  const uint64_t inlinings = object(212, {integer(16), 4 << 1, 0});
  const uint64_t data =
      object(211, {integer(8), 0, 0, object(247, {integer(1), function("g", 7) + 2}), 0, 0,
                   integer(1), outer, inlinings});
  // One row, at offset 0: position 8 in inlining 0.
  const uint64_t positions = object(212, {integer(6)}, {"\x00\xA4\x80\x80\x80\x10", 6});
  const uint64_t stream = object(210, {0, 0, 0}, std::string(64, '\x90'));
  image.Set(stream + 7, object(206, {data, positions, 0, stream, stream + 31, integer(64) | 12}));
  image.Set(kMemoryStart + kInstructionSlot, stream + 40);
  for (const uint64_t frame : {kCompiledFrame, kInterpretedFrame}) {
    image.Set(kMemoryStart + frame - 8, closure);
    image.Set(kMemoryStart + frame - 16, closure);
  }
  image.Set(kMemoryStart + kInterpretedFrame - 32, bytecode);
  return {image.text()};
}

bool RunHotSpotMemory(std::string_view input) {
  record::HotSpotTables::Variables variables;
  for (size_t index = 0; index < kHotSpotVariableNames.size(); ++index)
    variables[kHotSpotVariableNames[index]] = kHotSpotVariables + 8 * index;
  Trace trace;
  record::JavaFrameNamer namer(variables, std::make_unique<InputMemory>(AsBytes(input)), trace,
                               [] { return 1; });
  return NameInputsStack(namer, AsBytes(input), {}, trace);
}

Seeds HotSpotMemorySeeds(const std::string& /*folder*/) {
  MemoryImage image;
  image.Add({0, 32, 0, 8, 24, 16, 16, 0, 16, 0, 8});
  const auto symbol = [&](std::string_view text) { return image.Add({text.size()}, text); };
  const uint64_t pool = image.Add({0, 1, 0, symbol("App.java"), symbol("main"), symbol("inlined")});
  image.Set(pool, image.Add({symbol("org/App"), pool}));
  // The bytecode is empty, and two lines follow it.
  const auto method = [&](uint64_t name) {
    return image.Add({image.Add({pool, name, 1, 6, 0}, "\x03\x11")});
  };
  const uint64_t main = method(2);
  const uint64_t inlined = method(3);
  const uint64_t compiled_name = image.AddText("nmethod");
  const uint64_t interpreter = image.Add({32, image.AddText("Interpreter"), 0, 0});
  // Its header, its methods at 88, two scopes at 104, one description at 112, and code at 128.
  const uint64_t compiled = image.Add({160,     compiled_name,
                                       128,     1,
                                       main,    4,
                                       88,      104,
                                       112,     128,
                                       0,       main,
                                       inlined, 0x00'01'02'01'03'01'00'00,
                                       16,      4,
                                       0,       0,
                                       0,       0});
  const uint64_t segments = image.Add({}, {"\0\0\1\2\3\4", 6});
  const uint64_t heap = image.Add({interpreter, compiled + 160, segments, 5});
  AddHotSpotTables(
      {{"CodeHeap", {"_memory", "", "_segmap", "_log2_segment_size"}},
       {"VirtualSpace", {"_low", "_high"}},
       {"CodeBlob", {"_size", "_name", "_code_offset"}},
       {"nmethod",
        {"", "", "", "_compile_id", "_method", "_comp_level", "_metadata_offset",
         "_scopes_data_offset", "_scopes_pcs_offset", "_dependencies_offset"}},
       {"PcDesc", {"_pc_offset", "_scope_decode_offset"}},
       {"Method", {"_constMethod"}},
       {"ConstMethod", {"_constants", "_name_index", "_flags", "_constMethod_size", "_code_size"}},
       {"ConstantPool", {"_pool_holder", "_source_file_name_index"}},
       {"Klass", {"_name"}},
       {"InstanceKlass", {"", "_constants"}},
       {"Symbol", {"_length", "_body"}}},
      image.Add({heap}), image);
  image.Set(kMemoryStart + kInstructionSlot, compiled + 130);
  image.Set(kMemoryStart + kInterpreterSlot, interpreter + 24);
  image.Set(kMemoryStart + kInterpretedFrame - 24, main);
  return {image.text()};
}

// The parts come in turn from the browser, the recorder and the driver.
bool RunRelay(std::string_view input) {
  record::DevToolsRelay relay;
  while (!input.empty()) {
    relay.FromBrowser(TakePart(input));
    relay.FromRecorder(TakePart(input));
    relay.FromDriver(TakePart(input));
  }
  const bool has_served_recorder = !relay.to_recorder.empty();
  relay.OnRecorderGone();
  Require(!relay.is_holding(), "without a recorder, nothing is held");
  for (const std::string* stream : {&relay.to_browser, &relay.to_driver})
    Require(stream->empty() || stream->back() == 0, "only whole messages are passed on");
  return has_served_recorder;
}

Seeds RelaySeeds(const std::string& /*folder*/) {
  std::string seed;
  for (const char* message :
       {R"({"id":2147483647,"result":{"sessionId":"A"}})", R"({"id":1,"method":"Tracelode.hold"})",
        R"({"id":1,"method":"Target.closeTarget"})",
        R"({"method":"Target.attachedToTarget","params":{"sessionId":"B"},"sessionId":"A"})",
        R"({"id":2,"method":"Tracelode.proceed"})", R"({"id":2,"method":"Browser.close"})"})
    seed.append(message).append(1, '\0').append(kPartBreak);
  return {seed};
}

bool RunJitRules(std::string_view input) {
  perf::GeneratedRules rules;
  rules.Add({0x1000, 0x1010}, AsBytes(input));
  Require(rules.Find(0x1010) == nullptr, "a rule holds only in its code");
  return rules.Find(0x1006) != nullptr;
}

// A trampoline that lowers the stack pointer by 8 around its call.
Seeds JitRulesSeeds(const std::string& /*folder*/) {
  using std::string_literals::operator""s;
  return {
      "\x14\0\0\0\0\0\0\0\1zR\0\1\x78\x10\1\x1B\x0C\7\x08\x90\1\0\0"
      "\x14\0\0\0\x1C\0\0\0\0\0\0\0\x0B\0\0\0\0\x44\x0E\x10\x46\x0E\x08\0"s};
}

}  // namespace tracelode::fuzz
