#pragma once

#include <string>

#include "trace/model/problems.h"

namespace tracelode {

inline constexpr ProblemKind kSymbolMismatch = {
    "symbol_mismatch", "Symbol files that do not match the build in the trace, and were not used",
    "Get the files of the build that was recorded; 'tracelode info --modules' gives its identity.",
    true};

inline constexpr ProblemKind kUnreadableSymbols = {
    "unreadable_symbols", "Symbol files that could not be read, or only in part",
    "Frames that they should name may be unnamed.", true};

inline constexpr ProblemKind kSymbolDownloadFailed = {
    "symbol_download_failed", "Symbol files that could not be downloaded or cached",
    "The next run tries again, except that status 403 is remembered for 12 hours. --symbol-timeout "
    "gives a slow server more time.",
    true};

inline constexpr ProblemKind kMissingSymbols = {
    "missing_symbols", "Modules whose frames show as offsets, because no symbols were found",
    "Name a folder or server with --symbols: 'microsoft', 'mozilla' and 'chromium' stand for their "
    "public servers.",
    true};

inline constexpr ProblemKind kPartialSymbols = {
    "partial_symbols", "Modules whose symbols do not cover every function",
    "Frames in the remaining functions show as offsets. Where a module has only public symbols, a "
    "private function may count as the public one before it; this happens less if the module's own "
    "file is found too.",
    true};

// Why a file was not used.
struct SymbolFault {
  const ProblemKind* kind = nullptr;
  std::string text;  // A clause that names the file.
};

}  // namespace tracelode
