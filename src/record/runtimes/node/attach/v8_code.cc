#include "record/runtimes/node/attach/v8_code.h"

#include <algorithm>
#include <protozero/varint.hpp>

#include "base/containers/search.h"
#include "trace/code/jit_frames.h"

namespace tracelode::record {
namespace {

// A SharedFunctionInfo's bytecode, an InstructionStream's Code, and a wrapper's content.
constexpr uint32_t kFirstField = 8;

constexpr uint32_t ElementField(uint32_t index) {
  return 16 + 8 * index;
}

// V8's SourcePosition: a flag for C++ sources, then the offset and the inlining, each plus one.
V8Code::Position UnpackPosition(uint64_t bits) {
  if ((bits & 1) != 0) return {};
  return {.script_offset = static_cast<int32_t>(bits >> 1 & 0x3FFF'FFFF) - 1,
          .inlining = static_cast<int32_t>(bits >> 31 & 0xFFFF) - 1};
}

// Each row has two differences. The first also holds flags: in its sign, or later in two bits.
std::optional<std::vector<V8Code::Row>> DecodePositions(Bytes table, uint64_t code_size,
                                                        bool has_breakable_positions) {
  std::vector<V8Code::Row> rows;
  uint64_t offset = 0;
  uint64_t position = 0;
  for (ByteReader reader(table); !reader.empty();) {
    const uint64_t step = reader.Varint();
    offset += step >> (has_breakable_positions ? 2 : 1);
    position += protozero::decode_zigzag64(reader.Varint());
    if (!reader.ok() || offset > code_size) return std::nullopt;
    rows.push_back({static_cast<uint32_t>(offset), UnpackPosition(position)});
  }
  return rows;
}

}  // namespace

void V8Code::AppendFrames(uint64_t instruction, Trace& trace,
                          std::vector<FrameIndex>& frames) const {
  const auto append = [&](const V8Function& owner, int32_t script_offset) {
    const V8Script::Place place =
        script_offset < 0 ? V8Script::Place() : owner.script->PlaceOf(script_offset);
    frames.push_back(trace.frames.Intern(Frame::Jit(owner.index, tier, place.line, place.column)));
  };
  const Row* row = LastAtOrBefore(rows, instruction - addresses.begin, &Row::code_offset);
  Position position = row != nullptr ? row->position : Position();
  // A caller is inlined before its callee, so this ends.
  for (auto limit = std::ssize(inlinings); position.inlining >= 0;) {
    if (position.inlining >= limit) return append(function, -1);
    limit = position.inlining;
    append(inlinings[limit].function, position.script_offset);
    position = inlinings[limit].call;
  }
  append(function, position.script_offset);
}

Tagged V8CodeReader::FindInstructionStream(uint64_t instruction) {
  constexpr uint64_t kAlignment = 16;
  constexpr uint64_t kPageSize = 4096;
  constexpr uint64_t kLargestCode = uint64_t{1} << 20;
  std::array<uint8_t, kPageSize> buffer = {};
  for (uint64_t end = instruction - instruction % kAlignment; instruction - end < kLargestCode;) {
    const uint64_t page = (end - 1) / kPageSize * kPageSize;
    const Bytes bytes = heap_.memory().Read(page, std::span(buffer).first(end - page));
    if (bytes.size() < end - page) break;
    while (end > page) {
      end -= kAlignment;
      const Tagged map = {LoadOrZero<uint64_t>(bytes, end - page)};
      const bool may_be_address = map.word >> 47 == 0 && map.word >> 32 != 0;
      if (may_be_address && heap_.TypeOfMap(map) == heap_.layout().types.instruction_stream)
        return {end + 1};
    }
  }
  return {};
}

std::optional<V8Code> V8CodeReader::ReadMachineCode(Tagged stream, Tagged closure) {
  constexpr uint32_t kKindMask = 15;
  const V8Layout& layout = heap_.layout();
  const std::optional<V8Object> holder = heap_.Object(stream, layout.types.instruction_stream);
  if (!holder) return std::nullopt;
  const bool is_apart = layout.types.instruction_stream != layout.types.code;
  const std::optional<V8Object> object =
      is_apart ? heap_.Object(holder->Field(kFirstField), layout.types.code) : holder;
  if (!object || (is_apart && object->Field(layout.code_stream) != stream)) return std::nullopt;

  const uint64_t start =
      is_apart ? object->Field(layout.code_start).word : stream.address() + layout.code_start;
  V8Code code = {.addresses = AddressRange::OfSize(start, object->Int32(layout.code_size))};
  holder->AddTo(code.fingerprint, 0);
  holder->AddTo(code.fingerprint, kFirstField);
  object->AddTo(code.fingerprint, layout.code_data);

  const uint32_t kind = object->Int32(layout.code_flags) & kKindMask;
  if (kind == layout.baseline_kind) {
    code.tier = Tier::kBaseline;
    const std::optional<V8Object> shared_info = SharedInfoOf(closure);
    if (!shared_info || shared_info->Field(kFirstField) != object->self) return std::nullopt;
    shared_info->AddTo(code.fingerprint, kFirstField);
    if (!AddFunction(*shared_info, code)) return std::nullopt;
  } else if (kind > layout.baseline_kind) {
    code.tier = kind == layout.baseline_kind + 1 ? Tier::kMaglev : Tier::kTurbofan;
    if (!AddOptimizedFunction(*object, code)) return std::nullopt;
  } else if (kind == layout.regexp_kind) {
    code.function.index =
        InternJitFunction({.function = "(regular expression)", .kind = CodeKind::kRegExp}, trace_);
  }
  return code;
}

std::optional<V8Code> V8CodeReader::ReadBytecode(Tagged bytecode, Tagged closure) {
  const V8Layout& layout = heap_.layout();
  const std::optional<V8Object> shared_info = SharedInfoOf(closure);
  if (!shared_info) return std::nullopt;
  std::optional<V8Object> data = heap_.Object(shared_info->Field(kFirstField));
  if (data && data->type == layout.types.code) data = heap_.Object(data->Field(layout.code_data));
  if (data && data->type == layout.types.interpreter_data)
    data = heap_.Object(data->Field(kFirstField));
  if (!data || data->type != layout.types.bytecode || data->self != bytecode) return std::nullopt;

  V8Code code = {.addresses = AddressRange::OfSize(bytecode.address(), 1),
                 .tier = Tier::kInterpreter};
  // Its map, its length and three references, which a successor would hardly all share.
  for (uint32_t field = 0; field < 40; field += 8) data->AddTo(code.fingerprint, field);
  shared_info->AddTo(code.fingerprint, kFirstField);
  if (!AddFunction(*shared_info, code)) return std::nullopt;
  return code;
}

std::optional<V8Object> V8CodeReader::SharedInfoOf(Tagged closure) {
  const V8Layout& layout = heap_.layout();
  return heap_.Object(heap_.Field(closure, layout.function_shared_info), layout.types.shared_info);
}

bool V8CodeReader::AddFunction(const V8Object& shared_info, V8Code& code) {
  std::optional<V8Function> function = functions_.Read(shared_info, &code.fingerprint);
  if (!function) return false;
  code.function = std::move(*function);
  code.shared_info = shared_info.self;
  return true;
}

bool V8CodeReader::AddOptimizedFunction(const V8Object& object, V8Code& code) {
  const V8Layout& layout = heap_.layout();
  const std::optional<V8Object> data = heap_.Object(object.Field(layout.code_data));
  const std::optional<std::vector<uint8_t>> table =
      heap_.Elements(object.Field(layout.code_positions), 1);
  if (!data || !table) return false;
  data->AddTo(code.fingerprint, ElementField(layout.deopt_optimization_id));
  std::optional<V8Object> shared_info =
      heap_.Object(data->Field(ElementField(layout.deopt_shared_info)));
  if (shared_info && shared_info->type == layout.types.shared_info_wrapper)
    shared_info = heap_.Object(shared_info->Field(kFirstField));
  std::optional<std::vector<V8Code::Row>> rows =
      DecodePositions(*table, code.addresses.size(), layout.has_breakable_positions);
  if (!shared_info || shared_info->type != layout.types.shared_info || !rows) return false;
  code.rows = std::move(*rows);
  if (!AddInlinings(*data, code) || !AddFunction(*shared_info, code)) return false;
  for (V8Code::Inlining& inlining : code.inlinings) {
    if (!inlining.function.script) inlining.function = code.function;
  }
  return true;
}

// A function that is inlined into itself has no literal, and is left without a function here.
bool V8CodeReader::AddInlinings(const V8Object& deopt_data, V8Code& code) {
  constexpr size_t kInliningSize = 16;
  const V8Layout& layout = heap_.layout();
  const Tagged literals = deopt_data.Field(ElementField(layout.deopt_literals));
  const std::optional<std::vector<uint8_t>> list =
      heap_.Elements(deopt_data.Field(ElementField(layout.deopt_inlining_positions)), 1);
  if (!list || list->size() > kInliningSize * UINT16_MAX) return false;
  std::map<int32_t, V8Function> functions = {{-1, {}}};
  for (size_t at = 0; at < list->size(); at += kInliningSize) {
    const auto literal = LoadOrZero<int32_t>(*list, at + 8);
    if (!functions.contains(literal)) {
      const std::optional<V8Object> shared_info = heap_.Object(
          heap_.Field(literals, ElementField(literal)).strong(), layout.types.shared_info);
      std::optional<V8Function> function =
          shared_info ? functions_.Read(*shared_info, nullptr) : std::nullopt;
      if (!function) return false;
      functions[literal] = std::move(*function);
    }
    code.inlinings.push_back({functions[literal], UnpackPosition(LoadOrZero<uint64_t>(*list, at))});
  }
  return true;
}

}  // namespace tracelode::record
