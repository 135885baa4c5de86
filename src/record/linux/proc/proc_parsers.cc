#include "record/linux/proc/proc_parsers.h"

#include <unistd.h>

#include "base/text/text.h"
#include "base/text/units.h"
#include "base/text/utf8.h"

namespace tracelode::record {
namespace {

// Returns the word after `skipped` others.
std::string_view TakeWord(std::string_view& text, int skipped = 0) {
  for (; skipped > 0; --skipped) TakeUntil(text, ' ');
  return TakeUntil(text, ' ');
}

}  // namespace

std::optional<TaskStatus> ParseTaskStatus(std::string_view text) {
  constexpr uint64_t kExitingFlag = 4;
  // The name may hold brackets and spaces itself.
  const size_t open = text.find('(');
  const size_t close = text.rfind(") ");
  if (open == std::string::npos || close == std::string::npos || close < open) return std::nullopt;
  std::string_view fields = text.substr(close + 2);
  const auto number = [&](int skipped) {
    return ParseDecimal(TakeWord(fields, skipped)).value_or(0);
  };
  return TaskStatus{.name = NarrowToUtf8(AsBytes(text.substr(open + 1, close - open - 1))),
                    .state = fields.empty() ? '?' : fields.front(),
                    .parent_pid = static_cast<OsId>(number(1)),
                    .is_exiting = (number(4) & kExitingFlag) != 0,
                    .start_since_boot_ns = number(12) * (kSecond / sysconf(_SC_CLK_TCK))};
}

std::string_view FieldOfStatus(std::string_view text, std::string_view key) {
  while (!text.empty()) {
    std::string_view line = TakeUntil(text, '\n');
    if (TakeUntil(line, ':') == key) return line.substr(line.rfind('\t') + 1);
  }
  return "";
}

void ForEachMapping(std::string_view lines,
                    const std::function<void(perf::MappingRecord&, std::string_view)>& visit) {
  while (!lines.empty()) {
    std::string_view line = TakeUntil(lines, '\n');
    perf::MappingRecord mapping = {.addresses = {ParseHex(TakeUntil(line, '-')).value_or(0),
                                                 ParseHex(TakeWord(line)).value_or(0)}};
    const std::string_view permissions = TakeWord(line);
    mapping.file_offset = ParseHex(TakeWord(line)).value_or(0);
    mapping.inode = ParseDecimal(TakeWord(line, 1)).value_or(0);
    mapping.path = Trim(line);
    visit(mapping, permissions);
  }
}

}  // namespace tracelode::record
