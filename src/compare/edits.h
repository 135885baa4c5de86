#pragma once

#include <span>
#include <utility>
#include <vector>

#include "base/containers/hash.h"
#include "compare/seen_code.h"
#include "trace/model/string_pool.h"

// What a developer changed between the two sides, as far as the sampled functions tell.
namespace tracelode {

// Maps a file or module that only the first side has to the one that it has become.
HashMap<StringIndex, StringIndex> FindRenamedOrigins(const SeenCodes& codes,
                                                     const StringPool& texts);

struct ScriptEdit {
  std::vector<std::pair<SeenIndex, SeenIndex>> shifted;  // Before and after.
  std::vector<SeenIndex> doubtful;                       // Others whose position may have changed.
};

// `functions` are those of one script, on both sides.
ScriptEdit FindEdit(std::span<const SeenIndex> functions, const SeenCodes& codes,
                    const StringPool& texts);

}  // namespace tracelode
