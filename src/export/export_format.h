#pragma once

#include <string>
#include <string_view>

#include "analysis/profile.h"
#include "base/output.h"
#include "trace/trace.h"

namespace tracelode {

struct ExportFormat {
  std::string_view name;
  void (*write)(const Trace& trace, const Profile& profile, Output& out);
};

// The names, separated by commas.
std::string ExportFormatNames();

// Throws a UsageError that lists the names.
const ExportFormat& FindExportFormat(std::string_view name);

}  // namespace tracelode
