#pragma once

#include <map>
#include <memory>
#include <vector>

#include "record/runtimes/java/hotspot_tables.h"
#include "trace/model/trace.h"

namespace tracelode::record {

struct JavaMethod {
  struct Line {
    uint32_t bytecode_index = 0;
    uint32_t line = 0;
  };

  // 0 if the class has no line numbers.
  uint32_t LineOf(uint32_t bytecode_index) const;

  JitFunctionIndex function;
  std::vector<Line> lines;  // In the order of the bytecode.
};

// Reads HotSpot's Method objects. They never move, but go when their class is unloaded.
class JavaMethods {
 public:
  JavaMethods(const HotSpotTables& tables, Trace& trace);

  // Null unless a method is there. One that was there at `now` is not read again until later.
  std::shared_ptr<const JavaMethod> At(uint64_t address, TimeNs time, TimeNs now);
  bool excludes_zero_bytes() const { return excludes_zero_bytes_; }

 private:
  struct Known {
    std::shared_ptr<const JavaMethod> method;
    Fingerprint fingerprint;
    TimeNs seen_at = 0;
  };

  Known Read(uint64_t address) const;
  std::string TextOf(uint64_t symbol) const;
  std::vector<JavaMethod::Line> ReadLines(uint64_t constant_part) const;

  const HotSpotTables& tables_;
  Trace& trace_;
  bool excludes_zero_bytes_;
  std::map<uint64_t, Known> known_;
};

}  // namespace tracelode::record
