#pragma once

#include <memory>

#include "formats/perf/binaries.h"
#include "symbols/search/symbol_source.h"

// The binaries of processes that are running on this machine.
namespace tracelode::record {

// A BinarySearch. It finds files in other mount namespaces too, and deleted ones as far as it may.
void FindLiveBinary(const perf::MappingRecord& mapping, const perf::BinaryJudge& judge);

// Offers the binaries that were opened while recording, for those that have gone since.
std::shared_ptr<SymbolSource> MakeHeldBinarySource(const perf::Binaries& binaries);

}  // namespace tracelode::record
