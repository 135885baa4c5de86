#include "symbols/maps/source_map.h"

#include <array>

#include "base/containers/search.h"
#include "base/error.h"
#include "base/json/json_value.h"
#include "base/text/text.h"
#include "base/text/url.h"
#include "base/text/utf8.h"

namespace tracelode {
namespace {

using json::Member;
using json::TextOf;

// -1 if it is none.
int Base64Digit(char character) {
  if (character >= 'A' && character <= 'Z') return character - 'A';
  if (character >= 'a' && character <= 'z') return character - 'a' + 26;
  if (character >= '0' && character <= '9') return character - '0' + 52;
  if (character == '+') return 62;
  return character == '/' ? 63 : -1;
}

// Five bits a digit, the lowest first. The very lowest is the sign.
int64_t TakeVlq(std::string_view& text) {
  int64_t value = 0;
  for (int shift = 0; shift <= 30 && !text.empty(); shift += 5) {
    const int digit = Base64Digit(text.front());
    if (digit < 0) break;
    text.remove_prefix(1);
    value |= int64_t{digit & 31} << shift;
    if (digit < 32) return value % 2 == 0 ? value / 2 : -(value / 2);
  }
  throw Error("has damaged mappings");
}

int64_t NumberOf(const json::Value& value) {
  return value.is_number_unsigned() ? value.get<uint32_t>() : 0;
}

}  // namespace

class SourceMapParser {
 public:
  SourceMapParser(SourceMap& map, const std::set<int64_t>& wanted_lines)
      : map_(map), wanted_lines_(wanted_lines) {}

  // `line` and `first_column` are where the part starts in the generated file.
  void AddPart(const json::Value& part, int64_t line, int64_t first_column) {
    if (!Member(part, "mappings").is_string()) throw Error("is not a source map");
    const std::vector<const std::string*> sources =
        Intern(Member(part, "sources"), TextOf(Member(part, "sourceRoot")));
    map_.source_count_ += sources.size();
    const std::vector<const std::string*> names = Intern(Member(part, "names"), "");
    const json::Value& contents = Member(part, "sourcesContent");
    for (size_t i = 0; contents.is_array() && i < std::min(contents.size(), sources.size()); ++i) {
      if (contents[i].is_string()) AddContent(sources[i], TextOf(contents[i]));
    }
    const auto pick = [](const std::vector<const std::string*>& list, int64_t index) {
      return static_cast<uint64_t>(index) < list.size() ? list[index] : nullptr;
    };

    // Column, source, source line, source column and name. Each is written as a difference.
    std::array<int64_t, 5> fields = {first_column};
    for (std::string_view lines = TextOf(Member(part, "mappings")); !lines.empty(); ++line) {
      const bool is_wanted = wanted_lines_.contains(line);
      for (std::string_view segments = TakeUntil(lines, ';'); !segments.empty();) {
        std::string_view segment = TakeUntil(segments, ',');
        size_t count = 0;
        while (!segment.empty() && count < fields.size()) fields[count++] += TakeVlq(segment);
        if (!is_wanted || count == 0) continue;
        map_.lines_[line].push_back({.column = fields[0],
                                     .source = count >= 4 ? pick(sources, fields[1]) : nullptr,
                                     .name = count == 5 ? pick(names, fields[4]) : nullptr,
                                     .source_line = static_cast<uint32_t>(fields[2]),
                                     .source_column = static_cast<uint32_t>(fields[3])});
      }
      fields[0] = 0;
    }
  }

 private:
  void AddContent(const std::string* source, std::string_view text) {
    if (source != nullptr) map_.source_texts_[*source] = text;
    SourceMap::Content& content = map_.contents_[source] = {AsColumns(text), {0}};
    for (size_t i = 0; i < content.text.size(); ++i) {
      if (content.text[i] == '\n') content.line_starts.push_back(i + 1);
    }
  }

  std::vector<const std::string*> Intern(const json::Value& list, std::string_view root) {
    std::vector<const std::string*> interned;
    if (!list.is_array()) return interned;
    constexpr size_t kLongestRoot = 512;  // It is repeated in every source's name.
    if (root.size() > kLongestRoot) throw Error("has a sourceRoot that is too long to be one");
    for (const json::Value& entry : list) {
      const std::string_view text = TextOf(entry);
      std::string whole(SplitUrl(text) ? "" : root);
      if (!whole.empty() && !whole.ends_with('/')) whole += '/';
      interned.push_back(text.empty() ? nullptr : &*map_.texts_.insert(whole.append(text)).first);
    }
    return interned;
  }

  SourceMap& map_;
  const std::set<int64_t>& wanted_lines_;
};

SourceMap::SourceMap(std::string_view text, const std::set<int64_t>& wanted_lines) {
  // Servers may put this line first, to keep the file from running as a script.
  if (text.starts_with(")]}")) TakeUntil(text, '\n');
  const json::Value root = json::Parse(text);
  if (!root.is_object()) throw Error("is not a source map, or is cut short");
  file_ = TextOf(Member(root, "file"));

  SourceMapParser parser(*this, wanted_lines);
  if (const json::Value& sections = Member(root, "sections"); sections.is_array()) {
    for (const json::Value& section : sections) {
      const json::Value& offset = Member(section, "offset");
      parser.AddPart(Member(section, "map"), NumberOf(Member(offset, "line")),
                     NumberOf(Member(offset, "column")));
    }
  } else {
    parser.AddPart(root, 0, 0);
  }
  for (auto& [line, segments] : lines_) SortBy(segments, &Segment::column);
}

std::span<const SourceMap::Segment> SourceMap::SegmentsOn(int64_t line) const {
  const auto found = lines_.find(line);
  return found == lines_.end() ? std::span<const Segment>() : found->second;
}

std::optional<std::string_view> SourceMap::SourceFrom(const Segment& segment) const {
  const auto found = contents_.find(segment.source);
  if (found == contents_.end()) return std::nullopt;
  const auto& [text, line_starts] = found->second;
  if (segment.source_line >= line_starts.size()) return "";
  return AsText(SliceOf(AsBytes(text), line_starts[segment.source_line] + segment.source_column));
}

std::string AsColumns(std::string_view text) {
  std::string columns;
  while (!text.empty()) {
    const char32_t character = TakeUtf8(text);
    columns.append(character > 0xFFFF ? 2 : 1,
                   character < 0x80 ? static_cast<char>(character) : '_');
  }
  return columns;
}

std::string DecodeBase64(std::string_view text) {
  std::string bytes;
  uint32_t bits = 0;
  int count = 0;
  for (const char character : text) {
    const int digit = Base64Digit(character);
    if (digit < 0) break;
    bits = bits << 6 | digit;
    if ((count += 6) >= 8) bytes += static_cast<char>(bits >> (count -= 8));
  }
  return bytes;
}

}  // namespace tracelode
