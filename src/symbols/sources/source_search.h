#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "symbols/search/symbol_source.h"
#include "symbols/sources/source_path.h"
#include "trace/model/trace.h"

namespace tracelode {

// Why a text is taken for the version that ran.
enum class SourceProof {
  kNone,  // There is no text.
  kNames,
  kChecksum,
  kKept,
};

// The word that JSON uses.
std::string_view NameOf(SourceProof proof);

struct SourceText {
  SourceProof proof = SourceProof::kNone;
  std::string origin;  // The file or source map that it was read from.
  std::string text;
  uint32_t first_line = 1;
  std::string note;  // A sentence on why there is none, or why it may be another version.
};

// Finds the text of a source that the trace names. `function` is one of a script's.
//
// A trace may come from a stranger, and name any file. A checksum shows that its author knew the
// content. Without one, only source code in a folder of `path` is read.
SourceText FindSourceText(const Trace& trace, SourceKey source, JitFunctionIndex function,
                          const SourcePath& path, const SymbolSources& map_sources);

// As ModificationTime() counts. Nothing if the trace does not say.
std::optional<int64_t> WallTimeAt(const Trace& trace, TimeNs time);

}  // namespace tracelode
