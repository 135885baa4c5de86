#include "trace/code/script_positions.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/text/utf8.h"
#include "trace/code/jit_frames.h"

namespace tracelode {
namespace {

// The same in all tiers.
std::string KeyOfFunction(const JitName& name) {
  return fmt::format("{} {}:{}:{}", name.function, name.url, name.line, name.column);
}

uint64_t KeyOfPosition(const JitLine& row) {
  return uint64_t{row.line} << 32 | row.column;
}

}  // namespace

void ScriptPositions::Attribute(const JitName& own, std::vector<JitLine>& lines, Trace& trace) {
  ReadTables();
  const auto found = owner_of_function_.find(KeyOfFunction(own));
  if (found == owner_of_function_.end()) return;
  std::vector<JitLine*> foreign;
  for (JitLine& row : lines) {
    if (row.line != 0 && !Owns(found->second, row)) foreign.push_back(&row);
  }

  // Many scripts have code at any one position, but only the right function has all of a run.
  for (std::vector<Owner> best; !(best = LikeliestOwners(foreign)).empty();) {
    const Owner owner = best.front();
    std::erase_if(foreign, [&](JitLine* row) {
      if (!Owns(owner, *row)) return false;
      const bool is_sure = std::none_of(best.begin() + 1, best.end(),
                                        [&](Owner rival) { return Owns(rival, *row); });
      if (is_sure) row->inlined = InternJitFunction(ParseJitName(names_[owner]), trace);
      if (!is_sure) *row = {row->offset};
      return true;
    });
  }
  for (JitLine* row : foreign) *row = {row->offset};
}

void ScriptPositions::ReadTables() {
  for (const LineTable& table : std::exchange(unread_, {})) {
    const std::string text = NarrowToUtf8(AsBytes(table.name));
    const JitName name = ParseJitName(text);
    std::string key = KeyOfFunction(name);
    if (owner_of_function_.contains(key)) continue;
    const auto owner = static_cast<Owner>(names_.size());
    AddClaims(owner, table.source->ReadLines(table.position, UINT32_MAX, name.url));
    owner_of_function_.emplace(std::move(key), owner);
    names_.push_back(text);
  }
}

void ScriptPositions::AddClaims(Owner owner, const std::vector<JitLine>& rows) {
  std::vector<uint64_t> positions;
  positions.reserve(rows.size());
  for (const JitLine& row : rows) {
    if (row.line == 0) continue;
    positions.push_back(KeyOfPosition(row));
    newest_claims_.Prefetch(positions.back());
  }
  std::ranges::sort(positions);
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  for (const uint64_t position : positions) {
    const auto claim = static_cast<uint32_t>(claims_.size());
    claims_.push_back({position, owner, std::exchange(newest_claims_[position], claim)});
  }
  first_claims_.push_back(static_cast<uint32_t>(claims_.size()));
}

bool ScriptPositions::Owns(Owner owner, const JitLine& row) const {
  return std::ranges::binary_search(claims_.begin() + first_claims_[owner],
                                    claims_.begin() + first_claims_[owner + 1], KeyOfPosition(row),
                                    {}, &Claim::position);
}

std::vector<ScriptPositions::Owner> ScriptPositions::LikeliestOwners(
    const std::vector<JitLine*>& rows) const {
  std::set<uint64_t> seen;
  std::map<Owner, size_t> counts;
  size_t most = 0;
  for (const JitLine* row : rows) {
    if (!seen.insert(KeyOfPosition(*row)).second) continue;
    const uint32_t* newest = newest_claims_.Find(KeyOfPosition(*row));
    for (uint32_t claim = newest ? *newest : 0; claim != 0; claim = claims_[claim].previous)
      most = std::max(most, ++counts[claims_[claim].owner]);
  }
  std::vector<Owner> best;
  for (const auto& [owner, count] : counts) {
    if (count == most) best.push_back(owner);
  }
  return best;
}

}  // namespace tracelode
