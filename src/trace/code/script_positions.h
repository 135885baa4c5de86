#pragma once

#include <deque>
#include <string>
#include <vector>

#include "base/containers/column.h"
#include "base/containers/hash.h"
#include "base/containers/probing_map.h"
#include "trace/code/jit_code_log.h"
#include "trace/model/trace.h"

namespace tracelode {

// Knows which functions have code at each line and column. V8's table for optimised code has the
// positions of the functions that it has inlined, but says neither which they are nor their
// scripts.
class ScriptPositions {
 public:
  // Of code that has bytecode lines. Its name must outlive this.
  void Add(const JitCode& code) {
    unread_.push_back({code.name.function, code.file, code.line_position});
  }

  // Marks the rows that are another function's than `own`, or clears them if that one is unknown.
  void Attribute(const JitName& own, std::vector<JitLine>& lines, Trace& trace);

 private:
  struct LineTable {
    std::string_view name;
    const JitCodeFile* source = nullptr;
    uint64_t position = 0;
  };
  using Owner = uint32_t;
  // A position at which a function has code. A page has hundreds of thousands, so they are chained
  // in one table, with no allocation each.
  struct Claim {
    uint64_t position = 0;
    Owner owner = 0;
    uint32_t previous = 0;  // The claim before it on the same position, or 0.
  };

  void ReadTables();
  void AddClaims(Owner owner, const std::vector<JitLine>& rows);
  bool Owns(Owner owner, const JitLine& row) const;
  // Those that have the most of the rows.
  std::vector<Owner> LikeliestOwners(const std::vector<JitLine*>& rows) const;

  std::vector<LineTable> unread_;
  std::deque<std::string> names_;  // By owner, as the engine wrote them.
  HashMap<std::string, Owner> owner_of_function_;
  Column<Claim> claims_ = {Claim()};              // Sorted by owner, then by position.
  std::vector<uint32_t> first_claims_ = {1};      // By owner, and then the end of the last one's.
  ProbingMap<uint64_t, uint32_t> newest_claims_;  // By position.
};

}  // namespace tracelode
