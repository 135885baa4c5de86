#include "export/export_format.h"

#include <fmt/core.h>

#include <array>

#include "base/error.h"
#include "export/folded.h"
#include "formats/tlode/tlode_writer.h"

namespace tracelode {
namespace {

constexpr auto kFormats = std::to_array<ExportFormat>({
    {.name = "folded", .write_profile = WriteFolded},
    {.name = "tlode", .write_trace = tlode::WriteTlode, .is_binary = true},
});

}  // namespace

std::string ExportFormatNames() {
  std::string names;
  for (const ExportFormat& format : kFormats) {
    names.append(names.empty() ? "" : ", ").append(format.name);
  }
  return names;
}

const ExportFormat& FindExportFormat(std::string_view name) {
  for (const ExportFormat& format : kFormats) {
    if (format.name == name) return format;
  }
  throw UsageError(
      fmt::format("there is no export format '{}'; choose from {}", name, ExportFormatNames()));
}

}  // namespace tracelode
