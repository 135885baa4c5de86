#include "report/offset_listing.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <string>
#include <vector>

#include "base/text/terminal_text.h"

namespace tracelode {

void PrintOffsetNames(ModuleSearch& module, std::span<const uint64_t> offsets, Output& out) {
  std::vector<uint64_t> sorted(offsets.begin(), offsets.end());
  std::sort(sorted.begin(), sorted.end());
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  std::vector<Lookup> lookups(sorted.size());
  for (size_t i = 0; i < sorted.size(); ++i) lookups[i].offset = sorted[i];
  Names names;
  module.Name(lookups, names);

  Table<StringIndex, std::string> texts;
  for (const StringIndex text : IndexRange<StringIndex>(names.strings.size())) {
    texts.Add(Printable(names.strings[text]));
  }
  fmt::memory_buffer buffer;
  const auto append = [&](std::string_view text) { buffer.append(text); };
  for (const uint64_t offset : offsets) {
    fmt::format_to(std::back_inserter(buffer), "{:#x}", offset);
    PlaceIndex index =
        lookups[std::lower_bound(sorted.begin(), sorted.end(), offset) - sorted.begin()].place;
    if (!index.valid()) append("\t?\t\n");
    for (; index.valid(); index = names.places[index].inlined_at) {
      const SourcePlace& place = names.places[index];
      append("\t");
      append(place.function.valid() ? std::string_view(texts[place.function])
                                    : fmt::format("{:#x}", place.start));
      append("\t");
      if (place.file.valid()) {
        append(texts[place.file]);
        append(":");
        append(fmt::format_int(place.line).c_str());
      }
      append("\n");
    }
    constexpr size_t kBufferBytes = size_t{64} << 10;
    if (buffer.size() < kBufferBytes) continue;
    out.Write({buffer.data(), buffer.size()});
    buffer.clear();
  }
  out.Write({buffer.data(), buffer.size()});
}

}  // namespace tracelode
