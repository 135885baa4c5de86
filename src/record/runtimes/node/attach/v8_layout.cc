#include "record/runtimes/node/attach/v8_layout.h"

#include <map>
#include <string>

namespace tracelode::record {
namespace {

constexpr std::string_view kConstantPrefix = "v8dbg_";

class V8Constants {
 public:
  explicit V8Constants(const ElfFile& elf) {
    for (const auto& [name, address] : elf.ExportsStartingWith(kConstantPrefix)) {
      // A zero is in .bss, which takes no room in the file.
      const std::optional<uint64_t> offset = elf.FileOffsetOf(address);
      values_.emplace(name, offset ? LoadOrZero<uint32_t>(elf.source().Read(*offset, 4), 0) : 0);
    }
  }

  // By its start, since a field's constant ends in its C++ type, which changes often.
  std::optional<uint32_t> Find(std::string_view start) const {
    const auto found = values_.lower_bound(start);
    if (found == values_.end() || !found->first.starts_with(start)) return std::nullopt;
    return found->second;
  }

  // The first of them that exists.
  uint32_t Require(std::initializer_list<std::string_view> starts) {
    for (const std::string_view start : starts) {
      if (const std::optional<uint32_t> value = Find(start)) return *value;
    }
    is_complete_ = false;
    return 0;
  }

  bool empty() const { return values_.empty(); }
  bool is_complete() const { return is_complete_; }

 private:
  std::map<std::string, uint32_t, std::less<>> values_;
  bool is_complete_ = true;
};

V8Layout::InstanceTypes ReadInstanceTypes(V8Constants& constants) {
  const auto required = [&](std::string_view name) {
    return static_cast<uint16_t>(constants.Require({name}));
  };
  const auto optional = [&](std::string_view name) {
    return static_cast<uint16_t>(constants.Find(name).value_or(UINT16_MAX));
  };
  return {.bytecode = required("type_BytecodeArray__"),
          .code = required("type_Code__"),
          .instruction_stream =
              static_cast<uint16_t>(constants.Require({"type_InstructionStream__", "type_Code__"})),
          .debug_info = optional("type_DebugInfo__"),
          .interpreter_data = optional("type_InterpreterData__"),
          .scope_info = required("type_ScopeInfo__"),
          .script = required("type_Script__"),
          .shared_info = required("type_SharedFunctionInfo__"),
          .shared_info_wrapper = optional("type_SharedFunctionInfoWrapper__")};
}

// Node 18 and 20 export only some of these. Their V8, 10.2 and 11.3, no longer changes.
void ReadCodeLayout(V8Constants& constants, V8Layout& layout) {
  const bool is_node_18 = constants.Find("type_CodeDataContainer__").has_value();
  const bool is_node_20 = !is_node_18 && constants.Find("class_Code__relocation_info__");
  layout.code_data = is_node_18 || is_node_20 ? 16 : 8;
  layout.regexp_kind = is_node_18 || is_node_20 ? 3 : layout.baseline_kind - 7;
  layout.code_positions = layout.code_data + 8;
  if (is_node_20) {
    layout.code_stream = 32;
    layout.code_start = 40;
    layout.code_flags = 48;
    layout.code_size = 56;
  } else {
    layout.code_stream = is_node_18 ? 0 : constants.Require({"class_Code__instruction_stream__"});
    layout.code_start = constants.Require({"class_Code__instruction_start__"});
    layout.code_flags = constants.Require({"class_Code__flags__"});
    layout.code_size = constants.Require({"class_Code__instruction_size__"});
  }
  if (is_node_18) {
    layout.deopt_literals = 2;
    layout.deopt_optimization_id = 5;
    layout.deopt_shared_info = 6;
    layout.deopt_inlining_positions = 7;
    return;
  }
  layout.deopt_literals = constants.Require({"DeoptimizationDataLiteralArrayIndex"});
  layout.deopt_optimization_id = constants.Require({"DeoptimizationDataOptimizationIdIndex"});
  layout.deopt_shared_info = constants.Require(
      {"DeoptimizationDataSharedFunctionInfo", "DeoptimizationDataWrappedSharedFunctionInfo"});
  layout.deopt_inlining_positions = constants.Require({"DeoptimizationDataInliningPositionsIndex"});
}

}  // namespace

V8Build ReadV8Build(const ElfFile& elf) {
  V8Constants constants(elf);
  if (constants.empty()) return {};
  V8Layout layout = {
      .types = ReadInstanceTypes(constants),
      .function_shared_info = constants.Require({"class_JSFunction__shared__"}),
      .shared_info_scope = constants.Require({"class_SharedFunctionInfo__name_or_scope_info__"}),
      .shared_info_script = constants.Require({"class_SharedFunctionInfo__script_"}),
      .scope_first_local = constants.Require({"scopeinfo_idx_first_vars"}),
      .baseline_kind = constants.Require({"CodeKindBaseline"}),
      .wasm_frame_type = constants.Require({"frametype_WasmFrame"}),
      .has_breakable_positions = constants.Find("frametype_WasmJspiFrame").has_value()};
  ReadCodeLayout(constants, layout);
  if (!constants.is_complete() || constants.Find("TaggedSize") != 8) return {.has_v8 = true};
  return {.has_v8 = true, .layout = layout};
}

}  // namespace tracelode::record
