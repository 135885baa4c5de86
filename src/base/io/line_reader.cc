#include "base/io/line_reader.h"

#include <algorithm>
#include <utility>

#include "base/text/text.h"

namespace tracelode {

std::optional<std::string_view> LineReader::Next() {
  constexpr size_t kBufferSize = size_t{1} << 20;
  while (rest_.empty()) {
    buffer_.resize(std::min<uint64_t>(kBufferSize, source_.size()));
    buffer_offset_ = next_offset_;
    rest_ = AsText(source_.ReadInto(buffer_offset_, buffer_));
    if (rest_.empty()) return std::nullopt;

    // Keep whole lines, and read the unfinished one again next time.
    const size_t last_break = rest_.rfind('\n');
    const bool has_break = last_break != std::string_view::npos;
    if (has_break) rest_ = rest_.substr(0, last_break + 1);
    next_offset_ += rest_.size();
    if (std::exchange(is_in_cut_line_, !has_break)) TakeUntil(rest_, '\n');
  }
  std::string_view line = TakeUntil(rest_, '\n');
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

}  // namespace tracelode
