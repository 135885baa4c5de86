#include "trace/code/script_positions.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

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
  const auto is_of = [&](const JitLine& row, Owner owner) {
    const std::span<const Owner> owners = OwnersOf(row);
    return std::binary_search(owners.begin(), owners.end(), owner);
  };
  std::vector<JitLine*> foreign;
  for (JitLine& row : lines) {
    if (row.line != 0 && !is_of(row, found->second)) foreign.push_back(&row);
  }

  // Many scripts have code at any one position, but only the right function has all of a run.
  for (std::vector<Owner> best; !(best = LikeliestOwners(foreign)).empty();) {
    const Owner owner = best.front();
    std::erase_if(foreign, [&](JitLine* row) {
      if (!is_of(*row, owner)) return false;
      const bool is_sure = std::none_of(best.begin() + 1, best.end(),
                                        [&](Owner rival) { return is_of(*row, rival); });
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
    const auto owner = static_cast<Owner>(names_.size());
    if (!owner_of_function_.try_emplace(KeyOfFunction(name), owner).second) continue;
    names_.push_back(text);
    for (const JitLine& row : table.source->ReadLines(table.position, UINT32_MAX, name.url)) {
      std::vector<Owner>& owners = owners_[KeyOfPosition(row)];
      if (owners.empty() || owners.back() != owner) owners.push_back(owner);
    }
  }
}

std::span<const ScriptPositions::Owner> ScriptPositions::OwnersOf(const JitLine& row) const {
  const auto found = owners_.find(KeyOfPosition(row));
  return found == owners_.end() ? std::span<const Owner>() : found->second;
}

std::vector<ScriptPositions::Owner> ScriptPositions::LikeliestOwners(
    const std::vector<JitLine*>& rows) const {
  std::set<uint64_t> seen;
  std::map<Owner, size_t> counts;
  size_t most = 0;
  for (const JitLine* row : rows) {
    if (!seen.insert(KeyOfPosition(*row)).second) continue;
    for (const Owner owner : OwnersOf(*row)) most = std::max(most, ++counts[owner]);
  }
  std::vector<Owner> best;
  for (const auto& [owner, count] : counts) {
    if (count == most) best.push_back(owner);
  }
  return best;
}

}  // namespace tracelode
