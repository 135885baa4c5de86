#pragma once

#include <string_view>

#include "base/json_value.h"
#include "trace/jit_name.h"
#include "trace/trace.h"

// What V8's profiles of the CPU and of the heap have in common.
namespace tracelode::v8 {

// 0 if it has no script.
uint64_t ScriptIdOf(const json::Value& frame);

// Its texts are views into `frame`.
JitName NameOfCallFrame(const json::Value& frame);

// Only Node's file names say who ran: "KIND.DATE.TIME.PID.WORKER.NUMBER.EXTENSION".
struct NodeFileName {
  OsId pid = kUnknownOsId;
  uint64_t worker = 0;
};

NodeFileName ParseNodeFileName(std::string_view name, std::string_view kind);

}  // namespace tracelode::v8
