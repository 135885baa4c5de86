#pragma once

#include <optional>
#include <vector>

#include "record/runtimes/node/attach/v8_functions.h"

namespace tracelode::record {

// What a frame runs: a function's bytecode, or a piece of machine code.
struct V8Code {
  // A place in the source, in the function itself or in one of its inlinings.
  struct Position {
    int32_t script_offset = -1;
    int32_t inlining = -1;
  };
  struct Row {
    uint32_t code_offset = 0;
    Position position;
  };
  struct Inlining {
    V8Function function;
    Position call;
  };

  // Appends the frames of an instruction, innermost first.
  void AppendFrames(uint64_t instruction, Trace& trace, std::vector<FrameIndex>& frames) const;

  AddressRange addresses;
  Tier tier = Tier::kUnknown;
  V8Function function;  // None for a stub.
  Tagged shared_info;   // Only of JavaScript.
  Fingerprint fingerprint;
  // These two are of optimised code.
  std::vector<Row> rows;
  std::vector<Inlining> inlinings;
};

// Finds the code that a frame runs, as it is now. `closure` is the frame's JSFunction, which may
// have moved or died since the sample.
class V8CodeReader {
 public:
  V8CodeReader(V8Heap& heap, Trace& trace) : heap_(heap), trace_(trace), functions_(heap, trace) {}

  // The object that holds an instruction. None if there is none, as in Wasm code.
  Tagged FindInstructionStream(uint64_t instruction);
  // Optimised code names its own function. Baseline code needs a closure that still leads to it.
  std::optional<V8Code> ReadMachineCode(Tagged stream, Tagged closure);
  // So does bytecode.
  std::optional<V8Code> ReadBytecode(Tagged bytecode, Tagged closure);

 private:
  std::optional<V8Object> SharedInfoOf(Tagged closure);
  bool AddFunction(const V8Object& shared_info, V8Code& code);
  bool AddOptimizedFunction(const V8Object& object, V8Code& code);
  bool AddInlinings(const V8Object& deopt_data, V8Code& code);

  V8Heap& heap_;
  Trace& trace_;
  V8Functions functions_;
};

}  // namespace tracelode::record
