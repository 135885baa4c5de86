#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/io/inputs.h"
#include "binary/elf_file.h"
#include "trace/model/trace.h"

namespace tracelode::pprof {

// The file of that build, if it is at hand.
using ElfFinder =
    std::function<std::optional<ElfFile>(const std::string& path, const std::string& build_id)>;

bool StartsLikePprof(Bytes head);

// Each sample type becomes a metric, the file's default first. `find_elf` serves the addresses that
// have no names. Throws an Error if the file is damaged.
void ReadPprof(const Input& file, const ElfFinder& find_elf, Trace& trace);

}  // namespace tracelode::pprof
