#include "formats/jitdump/text_logs.h"

#include <vector>

#include "base/text/paths.h"
#include "base/text/text.h"
#include "base/text/units.h"

namespace tracelode::jitdump {
namespace {

std::optional<uint64_t> TakeHex(std::string_view& line) {
  std::string_view word = TakeUntil(line, ' ');
  TakePrefix(word, "0x");
  return ParseHex(word);
}

}  // namespace

void LineFollower::ForEachNewLine(const std::function<void(std::string_view)>& visit) {
  constexpr size_t kBlockSize = size_t{256} << 10;
  constexpr size_t kLongestLine = size_t{1} << 20;
  for (const uint64_t size = file_->size(); position_ < size;) {
    const std::vector<uint8_t> block = file_->Read(position_, kBlockSize);
    if (block.empty()) return;
    position_ += block.size();
    for (std::string_view text = AsText(block); !text.empty();) {
      const bool is_finished = text.find('\n') != std::string_view::npos;
      unfinished_ += TakeUntil(text, '\n').substr(0, kLongestLine - unfinished_.size());
      if (!is_finished) break;
      if (unfinished_.ends_with('\r')) unfinished_.pop_back();
      if (!unfinished_.empty()) visit(unfinished_);
      unfinished_.clear();
    }
  }
}

bool AddPerfMapLine(std::string_view line, TimeRange written, LiveCodeResolver& names) {
  const std::optional<uint64_t> address = TakeHex(line);
  const std::optional<uint64_t> size = TakeHex(line);
  return address && size &&
         names.Add({.addresses = AddressRange::OfSize(*address, *size),
                    .earliest = written.begin,
                    .latest = written.end,
                    .name = {.function = line, .kind = CodeKind::kUnknown},
                    .needs_parsing = true});
}

bool IsMarkerFilePath(std::string_view path) {
  std::string_view name = BaseName(path);
  return name.ends_with(".txt") && TakePrefix(name, "marker-") &&
         ParseDecimal(name.substr(0, name.find_first_of("-.")));
}

std::optional<OsId> ThreadOfMarkerFile(std::string_view path) {
  std::string_view name = BaseName(path);
  name = name.substr(std::min(name.rfind("marker-"), name.size()));
  TakeUntil(name, '-');
  TakeUntil(name, '-');
  const std::optional<uint64_t> tid = ParseDecimal(TakeUntil(name, '.'));
  return tid && *tid <= INT32_MAX ? std::optional<OsId>(*tid) : std::nullopt;
}

std::optional<MarkerLine> ParseMarkerLine(std::string_view line) {
  const std::optional<uint64_t> begin = ParseDecimal(TakeUntil(line, ' '));
  const std::optional<uint64_t> end = ParseDecimal(TakeUntil(line, ' '));
  if (!begin || !end) return std::nullopt;
  return MarkerLine{*begin, *end, line};
}

}  // namespace tracelode::jitdump
