#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/io/byte_source.h"
#include "trace/code/live_code_resolver.h"

// The files of lines that runtimes write beside a jitdump, or in its place.
namespace tracelode::jitdump {

// Follows a file that is being written.
class LineFollower {
 public:
  explicit LineFollower(SharedSource file) : file_(std::move(file)) {}

  // Passes on each new line that has its line break.
  void ForEachNewLine(const std::function<void(std::string_view)>& visit);
  bool has_unfinished_line() const { return !unfinished_.empty(); }

 private:
  SharedSource file_;
  uint64_t position_ = 0;
  std::string unfinished_;
};

// Adds a line of a perf map, "ADDRESS SIZE NAME", which was written within `written`. Returns
// whether it made sense.
bool AddPerfMapLine(std::string_view line, TimeRange written, LiveCodeResolver& names);

// Whether it is a path that ends in "marker-PID.txt" or "marker-PID-TID.txt".
bool IsMarkerFilePath(std::string_view path);

std::optional<OsId> ThreadOfMarkerFile(std::string_view path);

// A line of such a file, "BEGIN END NAME", in nanoseconds of the monotonic clock.
struct MarkerLine {
  uint64_t begin = 0;
  uint64_t end = 0;
  std::string_view name;
};

std::optional<MarkerLine> ParseMarkerLine(std::string_view line);

}  // namespace tracelode::jitdump
