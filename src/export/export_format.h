#pragma once

#include <string>
#include <string_view>

#include "analysis/functions.h"
#include "analysis/profile.h"
#include "base/output.h"
#include "trace/trace.h"

namespace tracelode {

// A format holds either one metric's stacks or a whole trace, and has the function for that.
struct ExportFormat {
  std::string_view name;
  void (*write_profile)(const Trace& trace, const Profile& profile, const Functions& functions,
                        Output& out) = nullptr;
  void (*write_trace)(const Trace& trace, Output& out) = nullptr;
  bool is_binary = false;
};

// The names, separated by commas.
std::string ExportFormatNames();

// Throws a UsageError that lists the names.
const ExportFormat& FindExportFormat(std::string_view name);

}  // namespace tracelode
