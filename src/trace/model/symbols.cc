#include "trace/model/symbols.h"

namespace tracelode {

std::string_view NameOf(SymbolDetail detail) {
  switch (detail) {
    case SymbolDetail::kRanges:
      return "ranges";
    case SymbolDetail::kExports:
      return "exports";
    case SymbolDetail::kPublics:
      return "publics";
    case SymbolDetail::kFunctions:
      return "functions";
    case SymbolDetail::kLines:
      return "lines";
    case SymbolDetail::kNone:
      break;
  }
  return "none";
}

}  // namespace tracelode
