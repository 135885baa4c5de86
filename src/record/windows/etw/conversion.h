#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "formats/etl/supplements.h"
#include "record/request.h"

namespace tracelode::record {

// Turns a path as the kernel writes it into one that can be opened.
using PathTranslation = std::function<std::string(const std::string&)>;

// Reads a recording's files on the machine that made them, and takes the identity of each image's
// PDB from the image.
Trace ReadOwnEtl(const std::vector<std::string>& files, const PathTranslation& translate,
                 etl::Supplements supplements, Progress& progress);

// The process with that pid and all that it started. Nothing if the trace lacks it.
std::optional<Trace> FamilyIn(const Trace& trace, OsId pid, bool was_launched);

}  // namespace tracelode::record
