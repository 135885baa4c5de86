#include "formats/folded/folded_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/io/line_reader.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "formats/common/named_frames.h"
#include "formats/common/named_threads.h"
#include "formats/common/weights.h"

namespace tracelode::folded {
namespace {

constexpr ProblemKind kMalformedLines = {
    "malformed_records", "Lines that are not a stack and a weight, or are longer than a megabyte",
    "They were left out."};

constexpr ProblemKind kRoundedWeights = {
    "rounded_weights", "Folded stacks whose weights have fractions",
    "The weights were rounded, keeping the total. If they are small, multiply them by 1000 first."};

struct Line {
  std::string_view stack;
  uint64_t whole = 0;
  double fraction = 0;
};

std::optional<Line> ParseLine(std::string_view text) {
  text = Trim(text);
  const size_t space = text.find_last_of(" \t");
  if (space == text.npos) return std::nullopt;
  const std::string_view weight = text.substr(space + 1);
  const size_t point = std::min(weight.find('.'), weight.size());
  const std::optional<uint64_t> whole = ParseDecimal(weight.substr(0, point));
  if (!whole || *whole > uint64_t{kLargestWeight}) return std::nullopt;
  Line line = {Trim(text.substr(0, space)), *whole};
  if (point + 1 < weight.size() && std::from_chars(&weight[point], weight.data() + weight.size(),
                                                   line.fraction, std::chars_format::fixed)
                                           .ptr != weight.data() + weight.size())
    return std::nullopt;
  return line;
}

bool IsBlankOrComment(std::string_view line) {
  return Trim(line).empty() || line.starts_with('#');
}

}  // namespace

// The format has no signature, and an archive or a folder of runs may hold other text.
bool StartsLikeFoldedStacks(std::string_view path, Bytes head) {
  std::string_view text = AsText(head);
  if (text.find('\0') != text.npos) return false;
  const std::string name = AsciiLower(path);
  if (name.ends_with(".folded") || name.ends_with(".collapsed")) return !text.empty();
  if (text.find(';') == text.npos) return false;
  if (head.size() == kHeadSize) {
    // One deep stack may fill it. So may a minified script.
    if (text.find('\n') == text.npos)
      return text.find(";}") == text.npos && text.find("=\"") == text.npos &&
             !text.starts_with('{');
    text = text.substr(0, text.rfind('\n'));
  }
  int lead = 0;
  while (!text.empty()) {
    const std::string_view line = TakeUntil(text, '\n');
    if (!IsBlankOrComment(line)) lead += ParseLine(line) ? 1 : -1;
  }
  return lead > 0;
}

void ReadFoldedStacks(const Input& file, Trace& trace) {
  trace.recording = {.format = "folded", .files = {{file.name, file.source->size()}}};
  const StackEventTypeIndex type = trace.stack_event_types.Intern(
      {.name = trace.strings.Intern("samples"), .unit = Unit::kSamples, .is_untimed = true});
  NamedFrames frames(trace);
  NamedThreads threads(trace);
  double carried = 0;
  uint64_t with_two_weights = 0;
  LineReader lines(*file.source);
  while (const std::optional<std::string_view> text = lines.Next()) {
    if (Trim(*text).find('\r') != std::string_view::npos)
      throw Error(
          fmt::format("{} ends its lines with CR alone; save it with LF or CRLF", file.name));
    if (IsBlankOrComment(*text)) continue;
    const std::optional<Line> line = ParseLine(*text);
    trace.problems.Add(kMalformedLines, line ? 0 : 1, file.name);
    if (!line) continue;
    ++trace.recording.records;
    with_two_weights += ParseLine(line->stack) ? 1 : 0;
    trace.problems.Add(kRoundedWeights, line->fraction > 0 ? 1 : 0, file.name);
    carried += line->fraction;
    const int64_t extra = std::lround(carried) > 0 ? 1 : 0;
    carried -= static_cast<double>(extra);

    std::string_view rest = line->stack;
    const size_t first_end = rest.find(';');
    const bool has_process = first_end != rest.npos && ParseNameAndId(rest.substr(0, first_end));
    const ThreadIndex thread = threads.Of(has_process ? TakeUntil(rest, ';') : "", "");
    StackIndex stack;
    while (!rest.empty()) stack = frames.Extend(stack, frames.OfLabel(TakeUntil(rest, ';')));
    trace.stack_events.push_back({.type = type,
                                  .thread = thread,
                                  .stack = stack,
                                  .value = static_cast<int64_t>(line->whole) + extra});
  }
  if (trace.recording.records == 0)
    throw Error(
        fmt::format("{} is text, but no line of it is a folded stack with a weight", file.name));
  if (with_two_weights == trace.recording.records && with_two_weights > 1) {
    throw Error(
        fmt::format("{} has two weights on each line, as difffolded.pl writes; give its two inputs "
                    "to 'tracelode diff'",
                    file.name));
  }
}

}  // namespace tracelode::folded
