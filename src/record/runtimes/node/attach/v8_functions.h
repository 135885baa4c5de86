#pragma once

#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "record/runtimes/node/attach/v8_heap.h"
#include "trace/model/trace.h"

namespace tracelode::record {

struct V8Script {
  struct Place {
    uint32_t line = 0;  // Both count from 1. They are 0 if the source is not at hand.
    uint32_t column = 0;
  };

  Place PlaceOf(uint32_t position) const;

  std::string url;
  std::vector<uint32_t> line_starts;
  // Of its text in a larger file.
  int32_t line_offset = 0;
  int32_t column_offset = 0;
};

struct V8Function {
  JitFunctionIndex index;
  std::shared_ptr<const V8Script> script;
};

// Reads a function's name, script and line from its SharedFunctionInfo.
class V8Functions {
 public:
  V8Functions(V8Heap& heap, Trace& trace) : heap_(heap), trace_(trace) {}

  // `fingerprint`, which may be null, gets what tells it from any other at its address.
  std::optional<V8Function> Read(const V8Object& shared_info, Fingerprint* fingerprint);

 private:
  struct Scope {
    std::string name;
    uint32_t start = 0;
  };

  std::optional<Scope> ReadScope(Tagged scope_info);
  std::shared_ptr<const V8Script> ReadScript(const V8Object& script);

  V8Heap& heap_;
  Trace& trace_;
  // By address, id and name. Each worker counts its ids anew.
  std::map<std::tuple<uint64_t, uint64_t, std::string>, std::shared_ptr<const V8Script>> scripts_;
};

}  // namespace tracelode::record
