#include "formats/etl/importers/file_names.h"

#include <algorithm>

#include "base/text/text.h"

namespace tracelode::etl {

VolumeNames::VolumeNames(std::span<const KeptRecord> records) {
  for (const KeptRecord& kept : records) {
    ByteReader reader(kept.Parse().payload);
    std::string device = AsciiLower(ReadWideText(reader));
    std::string drive = ReadWideText(reader);
    if (reader.ok()) drives_[std::move(device)] = std::move(drive);
  }
}

std::string VolumeNames::Translate(const std::string& path) const {
  // A device's name ends in a backslash, and has at most this many.
  constexpr int kMostSeparators = 4;
  size_t end = 0;
  for (int separators = 0; separators < kMostSeparators; ++separators) {
    end = path.find('\\', end);
    if (end == std::string::npos) break;
    const auto drive = drives_.find(AsciiLower(std::string_view(path).substr(0, ++end)));
    if (drive != drives_.end()) return drive->second + path.substr(end);
  }
  return path;
}

FileNames::FileNames(const DecodedFiles& decoded, StringPool& strings)
    : strings_(strings), volumes_(decoded.About(Topic::kVolume)) {
  for (const KeptRecord& kept : decoded.About(Topic::kFileName)) {
    const Record record = kept.Parse();
    ByteReader reader(record.payload);
    const uint64_t key = reader.Pointer(record.pointer_size);
    by_key_[key].push_back({kept.time, record.kernel_event, reader.rest()});
  }
}

StringIndex FileNames::At(uint64_t key, TimeNs time) {
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return {};
  std::vector<Naming>& namings = found.value();
  auto naming = std::partition_point(namings.begin(), namings.end(),
                                     [&](const Naming& other) { return other.time <= time; });
  // A file that was open from before the trace is named only when it is closed, or by the rundown.
  // A new one is named once it is open, which may take a read. That is certain only for a key's
  // first file.
  const bool is_first = naming == namings.begin();
  if (!is_first && (naming - 1)->event != KernelEvent::kFileNameDeleted) {
    --naming;
  } else if (naming == namings.end() ||
             (!is_first && naming->event == KernelEvent::kFileNameMade)) {
    return {};
  }
  if (!naming->name.valid()) {
    ByteReader path(naming->path);
    naming->name = OfPath(ReadWideText(path));
  }
  return naming->name;
}

}  // namespace tracelode::etl
