#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/json/json_stream.h"
#include "trace/code/jit_name.h"
#include "trace/model/trace.h"

// What V8's profiles of the CPU and of the heap have in common.
namespace tracelode::v8 {

// Runtime.CallFrame of the DevTools protocol.
struct CallFrame {
  std::string_view function;
  std::string_view url;
  // V8 counts from 0, and has -1 for none.
  std::optional<uint64_t> line;
  std::optional<uint64_t> column;
  uint64_t script_id = 0;  // 0 if it has no script.
};

// The same, with texts of its own.
struct OwnedCallFrame {
  std::string function;
  std::string url;
  std::optional<uint64_t> line;
  std::optional<uint64_t> column;
  uint64_t script_id = 0;

  CallFrame View() const { return {function, url, line, column, script_id}; }
};

// Has `pattern`, which is that of one call frame, fill the frame that `current` gives.
void FollowCallFrame(json::Pattern& pattern, const std::function<OwnedCallFrame&()>& current);

// Its texts are views into those of `frame`.
JitName NameOf(const CallFrame& frame);

// Only Node's file names say who ran: "KIND.DATE.TIME.PID.WORKER.NUMBER.EXTENSION".
struct NodeFileName {
  OsId pid = kUnknownOsId;
  uint64_t worker = 0;
};

NodeFileName ParseNodeFileName(std::string_view name, std::string_view kind);

}  // namespace tracelode::v8
