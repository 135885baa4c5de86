#pragma once

#include <span>

#include "base/io/byte_source.h"
#include "base/io/inputs.h"
#include "base/io/progress.h"
#include "formats/etl/supplements.h"
#include "trace/model/trace.h"

// Reads Windows ETW traces (.etl) on any system. docs/reference/windows.md says what is read, and
// how.
namespace tracelode::etl {

// Whether a file's first bytes are those of an undamaged trace.
bool StartsLikeEtl(Bytes head);

enum class Recognition { kReadable, kCutInHeader, kOtherFormat };

// Looks further than StartsLikeEtl(), to accept a trace whose start is damaged.
Recognition Recognise(const SharedSource& file);

// Reads files that are kReadable as one recording, into a trace that holds no events yet.
void ReadEtl(std::span<const Input> inputs, const Supplements& supplements, Trace& trace,
             Progress& progress);

}  // namespace tracelode::etl
