#pragma once

#include <cstdint>
#include <optional>

#include "binary/elf_file.h"

namespace tracelode::record {

// Where one build of V8 keeps the fields that lead from a frame to its function. Only those that
// differ between versions are here.
struct V8Layout {
  struct InstanceTypes {
    uint16_t bytecode = 0;
    uint16_t code = 0;
    uint16_t instruction_stream = 0;  // Before V8 11, a Code object holds its own instructions.
    uint16_t debug_info = 0;
    uint16_t interpreter_data = 0;
    uint16_t scope_info = 0;
    uint16_t script = 0;
    uint16_t shared_info = 0;
    uint16_t shared_info_wrapper = 0;
  };

  InstanceTypes types;

  // Byte offsets, named after the class and then the field.
  uint32_t function_shared_info = 0;
  uint32_t shared_info_scope = 0;
  uint32_t shared_info_script = 0;
  uint32_t code_data = 0;  // Its deoptimisation data, or for baseline code its bytecode.
  uint32_t code_positions = 0;
  uint32_t code_stream = 0;
  uint32_t code_start = 0;  // Before V8 11, the instructions themselves are there.
  uint32_t code_flags = 0;
  uint32_t code_size = 0;

  // Indexes of elements.
  uint32_t scope_first_local = 0;
  uint32_t deopt_literals = 0;
  uint32_t deopt_optimization_id = 0;
  uint32_t deopt_shared_info = 0;
  uint32_t deopt_inlining_positions = 0;

  uint32_t regexp_kind = 0;
  uint32_t baseline_kind = 0;  // Maglev and TurboFan follow it.
  uint32_t wasm_frame_type = 0;
  bool has_breakable_positions = false;  // V8 14 encodes its position tables differently.
};

struct V8Build {
  bool has_v8 = false;  // It exports V8's postmortem constants, the v8dbg_* symbols, as Node does.
  std::optional<V8Layout> layout;  // Nothing if a constant is missing, or pointers are compressed.
};

V8Build ReadV8Build(const ElfFile& elf);

}  // namespace tracelode::record
