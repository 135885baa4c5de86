#include "export/export_format.h"

#include <fmt/format.h>

#include <array>

#include "base/error.h"
#include "base/text/units.h"
#include "export/chrome_trace.h"
#include "export/firefox/profile_writer.h"
#include "export/flame_graph.h"
#include "export/folded.h"
#include "export/html_page.h"
#include "export/pprof.h"
#include "export/speedscope.h"
#include "formats/tlode/tlode_writer.h"

namespace tracelode {
namespace {

constexpr auto kFormats = std::to_array<ExportFormat>({
    {.name = "folded", .write_profile = WriteFolded},
    {.name = "firefox",
     .write_profile = firefox::WriteProfile,
     .has_markers = true,
     .has_lines = true,
     .is_browser_json = true},
    {.name = "pprof", .write_profile = WritePprof, .is_binary = true, .has_lines = true},
    {.name = "speedscope", .write_profile = WriteSpeedscope, .is_browser_json = true},
    {.name = "chrome",
     .write_profile = WriteChromeTrace,
     .has_markers = true,
     .needs_times = true,
     .is_browser_json = true},
    {.name = "svg", .write_profile = WriteFlameGraph},
    {.name = "html", .write_profile = WriteHtmlPage},
    {.name = "jsonl", .has_markers = true, .is_tables = true},
    {.name = "tlode", .write_trace = tlode::WriteTlode, .is_binary = true, .has_markers = true},
});

class CountingOutput : public Output {
 public:
  explicit CountingOutput(Output& out) : out_(out) {}

  void Write(std::string_view text) override {
    bytes_ += text.size();
    out_.Write(text);
  }
  uint64_t bytes() const { return bytes_; }

 private:
  Output& out_;
  uint64_t bytes_ = 0;
};

}  // namespace

std::vector<std::string> ExportFormatNames() {
  std::vector<std::string> names;
  names.reserve(kFormats.size());
  for (const ExportFormat& format : kFormats) names.emplace_back(format.name);
  return names;
}

const ExportFormat& FindExportFormat(std::string_view name) {
  for (const ExportFormat& format : kFormats) {
    if (format.name == name) return format;
  }
  throw UsageError(fmt::format("there is no export format '{}'; choose from {}", name,
                               fmt::join(ExportFormatNames(), ", ")));
}

std::optional<std::string> ExportProfile(const ExportFormat& format, const ExportInput& input,
                                         Output& out) {
  // Half of V8's longest string. Parsed, it takes several times as much of a tab's memory.
  constexpr uint64_t kLargestForBrowser = uint64_t{256} << 20;
  CountingOutput counted(out);
  format.write_profile(input, counted);
  if (!format.is_browser_json || counted.bytes() <= kLargestForBrowser) return std::nullopt;
  return fmt::format(
      "This is {} of JSON, and a browser tab may fail above {}. Narrow it with --process, "
      "--thread, --from and --to, or --during, or open the trace with 'tracelode view'.",
      FormatBytes(counted.bytes()), FormatBytes(kLargestForBrowser));
}

}  // namespace tracelode
