#include "symbols/search/symbol_source.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/os/parallel.h"

namespace tracelode {

std::optional<SymbolFault> FileSearch::Examine(const SymbolInput& input) const {
  try {
    return judge(input);
  } catch (const Error& error) {
    return SymbolFault{&kUnreadableSymbols, fmt::format("{} {}", input.name, error.what())};
  }
}

bool FileSearch::Offer(const SymbolInput& input) const {
  const std::optional<SymbolFault> fault = Examine(input);
  if (fault) faults.push_back(*fault);
  return !fault;
}

bool FileSearch::OfferPath(const std::string& path, bool is_vouched_for) const {
  if (!IsRegularFile(path)) return false;
  try {
    return Offer({path, OpenSource(path), path, is_vouched_for});
  } catch (const Error& error) {
    faults.push_back({&kUnreadableSymbols, error.what()});
    return false;
  }
}

size_t SearchThreadsFor(const SymbolSources& sources) {
  constexpr size_t kParallelDownloads = 8;
  const bool downloads = std::any_of(sources.begin(), sources.end(),
                                     [](const auto& source) { return source->is_remote(); });
  return downloads ? kParallelDownloads : WorkerCount();
}

}  // namespace tracelode
