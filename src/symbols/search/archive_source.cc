#include "symbols/search/archive_source.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/containers/hash.h"
#include "base/io/inputs.h"
#include "base/text/paths.h"
#include "base/text/text.h"

namespace tracelode {
namespace {

// Whether `name`, as in "ARCHIVE:folder/file", ends in the parts of `path`. Case does not matter.
bool EndsInPath(std::string_view name, std::string_view path) {
  const std::string lower = AsciiLower(name);
  return lower.ends_with(AsciiLower(path)) && lower.size() > path.size() &&
         (lower[lower.size() - path.size() - 1] == '/' ||
          lower[lower.size() - path.size() - 1] == ':');
}

// Whether the member lies in a store, as in "x.pdb/IDENTITY/x.sym".
bool IsFiledByIdentity(std::string_view name) {
  const std::string_view folder = BaseName(name.substr(0, name.rfind('/')));
  return name.find('/') != std::string_view::npos && folder.size() > 8 &&
         folder.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
}

class ArchiveSource : public SymbolSource {
 public:
  ArchiveSource(std::string path, Progress& progress)
      : path_(std::move(path)), progress_(progress) {}

  void Prepare(std::span<const WantedFile> wanted) override {
    HashSet<std::string> names;
    bool wants_maps = false;  // Only a script tells the name of its map.
    for (const WantedFile& file : wanted) {
      wants_maps |= file.role == FileRole::kSourceMap;
      for (const std::string& path : file.plain_paths) names.insert(AsciiLower(BaseName(path)));
      for (const std::string& path : file.store_paths) names.insert(AsciiLower(BaseName(path)));
    }
    const auto is_wanted = [&](std::string_view member, Bytes /*head*/) {
      const std::string name = AsciiLower(BaseName(member));
      return names.count(name) > 0 || (wants_maps && name.ends_with(".map"));
    };
    unpacked_ = names.empty() ? UnpackedPath() : UnpackPath(path_, is_wanted, progress_);
  }

  bool Search(const FileSearch& search) override {
    for (const std::string& path : search.wanted.store_paths) {
      if (OfferMembers(search, path, /*is_plain=*/false)) return true;
    }
    for (const std::string& path : search.wanted.plain_paths) {
      if (OfferMembers(search, path, /*is_plain=*/true)) return true;
      for (const std::string& note : unpacked_.skipped) {
        if (NoteIsAbout(note, path)) search.faults.push_back({&kUnreadableSymbols, note});
      }
    }
    return false;
  }

 private:
  static bool NoteIsAbout(const std::string& note, std::string_view path) {
    return AsciiLower(note).find(AsciiLower(path) + " ") != std::string::npos;
  }

  bool OfferMembers(const FileSearch& search, const std::string& path, bool is_plain) const {
    return std::any_of(unpacked_.files.begin(), unpacked_.files.end(), [&](const Input& member) {
      if (!EndsInPath(member.name, path) || (is_plain && IsFiledByIdentity(member.name)))
        return false;
      // A member that fails its checksum could give wrong names.
      for (const std::string& note : unpacked_.damage) {
        if (!note.starts_with(member.name + " ")) continue;
        search.faults.push_back({&kUnreadableSymbols, note});
        return false;
      }
      return search.Offer({member.name, member.source});
    });
  }

  std::string path_;
  Progress& progress_;
  UnpackedPath unpacked_;
};

}  // namespace

std::shared_ptr<SymbolSource> MakeArchiveSource(std::string path, Progress& progress) {
  return std::make_shared<ArchiveSource>(std::move(path), progress);
}

}  // namespace tracelode
