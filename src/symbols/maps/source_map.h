#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tracelode {

// Version 3 of the format that ties generated JavaScript to its sources. Lines and columns count
// from 0.
class SourceMap {
 public:
  struct Segment {
    int64_t column = 0;
    // Null for code that has no source, and for a token that is no name.
    const std::string* source = nullptr;
    const std::string* name = nullptr;
    uint32_t source_line = 0;
    uint32_t source_column = 0;
  };

  // Keeps only the wanted lines of the generated file. Throws an Error with a clause.
  SourceMap(std::string_view text, const std::set<int64_t>& wanted_lines);
  SourceMap(const SourceMap&) = delete;
  SourceMap& operator=(const SourceMap&) = delete;

  // The generated file's name. Empty if the map does not say.
  const std::string& file() const { return file_; }
  bool has_several_sources() const { return source_count_ > 1; }
  // By column.
  std::span<const Segment> SegmentsOn(int64_t line) const;
  // The source from the segment on, in the form of AsColumns(), if the map holds its text.
  std::optional<std::string_view> SourceFrom(const Segment& segment) const;
  // Takes the texts of the sources that it holds, by their names.
  std::map<std::string, std::string> TakeSourceTexts() { return std::move(source_texts_); }

 private:
  friend class SourceMapParser;

  struct Content {
    std::string text;
    std::vector<size_t> line_starts;
  };

  std::string file_;
  size_t source_count_ = 0;
  std::map<const std::string*, Content> contents_;
  std::set<std::string> texts_;
  std::map<std::string, std::string> source_texts_;
  std::map<int64_t, std::vector<Segment>> lines_;
};

// The text with one byte for each UTF-16 unit, so that columns are positions.
std::string AsColumns(std::string_view text);

// Stops at the first character that is no part of it.
std::string DecodeBase64(std::string_view text);

}  // namespace tracelode
