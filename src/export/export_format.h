#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/io/output.h"
#include "export/export_input.h"
#include "trace/model/trace.h"

namespace tracelode {

// Most formats hold either one metric's stacks or a whole trace, and have the function for that.
struct ExportFormat {
  std::string_view name;
  void (*write_profile)(const ExportInput& input, Output& out) = nullptr;
  void (*write_trace)(const Trace& trace, Output& out) = nullptr;
  bool is_binary = false;
  bool has_markers = false;
  bool has_lines = false;        // Beside its functions, so it needs no grouping by line.
  bool needs_times = false;      // It cannot hold a metric that has none.
  bool is_browser_json = false;  // A browser reads it whole, also from gzip.
  bool is_tables = false;        // The tables layer writes it, as one file or several.
};

std::vector<std::string> ExportFormatNames();

// Throws a UsageError that lists the names.
const ExportFormat& FindExportFormat(std::string_view name);

// Returns a warning if the file is too large for the program that reads it.
std::optional<std::string> ExportProfile(const ExportFormat& format, const ExportInput& input,
                                         Output& out);

}  // namespace tracelode
