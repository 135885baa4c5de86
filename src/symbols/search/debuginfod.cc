#include "symbols/search/debuginfod.h"

#include <algorithm>
#include <utility>

#include "base/io/line_reader.h"
#include "base/os/system.h"
#include "base/text/text.h"
#include "base/text/text_encoding.h"
#include "base/text/units.h"

namespace tracelode {
namespace {

// Zero and negative values ask for no limit.
std::optional<uint64_t> LimitIn(const char* variable, uint64_t highest) {
  const std::string text = EnvironmentValue(variable);
  if (text.empty()) return std::nullopt;
  const uint64_t value = ParseDecimal(Trim(text)).value_or(0);
  return value == 0 ? highest : std::min(value, highest);
}

std::vector<std::string> HeadersIn(const std::string& path) {
  const SharedSource file = TryOpenFile(path);
  if (!file) return {};
  std::vector<std::string> headers;
  const SharedSource text = AsUtf8(file);
  LineReader lines(*text);
  while (const std::optional<std::string_view> line = lines.Next()) {
    if (line->find(':') != std::string_view::npos) headers.emplace_back(Trim(*line));
  }
  return headers;
}

}  // namespace

SymbolServer DebuginfodServer(std::string url, bool is_for_recording) {
  constexpr uint64_t kUsualPatience = 90;
  constexpr uint64_t kSecondsInDay = 86'400;
  DownloadRules rules;
  rules.http = {
      .patience = std::chrono::seconds(
          LimitIn("DEBUGINFOD_TIMEOUT", kSecondsInDay).value_or(kUsualPatience)),
      .time_limit = std::chrono::seconds(LimitIn("DEBUGINFOD_MAXTIME", kSecondsInDay).value_or(0)),
      .headers = HeadersIn(EnvironmentValue("DEBUGINFOD_HEADERS_FILE"))};
  rules.most_bytes = LimitIn("DEBUGINFOD_MAXSIZE", rules.most_bytes).value_or(rules.most_bytes);
  return {.url = std::move(url),
          .roles = {FileRole::kElfDebug, FileRole::kElfProgram},
          .is_debuginfod = true,
          .rules = std::move(rules),
          .miss_lifetime = std::chrono::minutes(10),
          .enough_detail = is_for_recording ? SymbolDetail::kFunctions : SymbolDetail::kLines};
}

}  // namespace tracelode
