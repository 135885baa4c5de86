#include "symbols/search/folder_source.h"

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <utility>

#include "base/containers/hash.h"
#include "base/error.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "base/text/text_encoding.h"
#include "base/text/utf8.h"

namespace tracelode {
namespace {

namespace fs = std::filesystem;

class FolderSource : public SymbolSource {
 public:
  explicit FolderSource(std::string folder)
      : root_(std::move(folder)), has_two_tiers_(!Resolve("index2.txt").empty()) {}

  bool Search(const FileSearch& search) override {
    for (const std::string& path : search.wanted.store_paths) {
      if (search.OfferPath(ResolveInStore(path))) return true;
    }
    if (!search.wanted.store_paths.empty() && FollowPointer(search)) return true;
    return std::any_of(search.wanted.plain_paths.begin(), search.wanted.plain_paths.end(),
                       [&](const std::string& path) { return search.OfferPath(Resolve(path)); });
  }

 private:
  // A store can hold a file.ptr that says where the file is.
  bool FollowPointer(const FileSearch& search) {
    const std::string& entry = search.wanted.store_paths.front();
    const std::string pointer = ResolveInStore(entry.substr(0, entry.rfind('/')) + "/file.ptr");
    if (!IsRegularFile(pointer)) return false;
    const FileSearch read_pointer = {
        search.wanted,
        [&](const SymbolInput& input) -> std::optional<SymbolFault> {
          const std::string line = AsUtf8(input.source)->ReadText(0);
          std::string_view text = Trim(line);
          if (TakeUntil(text, ':') == "PATH" && search.OfferPath(std::string(text))) return {};
          throw Error("points to no usable file: " + NarrowToUtf8(AsBytes(Trim(line))));
        },
        search.faults};
    return read_pointer.OfferPath(pointer);
  }

  std::string ResolveInStore(const std::string& path) {
    return Resolve(has_two_tiers_ ? path.substr(0, 2) + "/" + path : path);
  }

  // Names from Windows come in any case. Empty if there is no such file.
  std::string Resolve(std::string_view relative) {
    fs::path path = AsPath(root_);
    while (!relative.empty()) {
      const std::string_view name = TakeUntil(relative, '/');
      std::error_code ignored;
      if (fs::exists(path / AsPath(name), ignored)) {
        path /= AsPath(name);
      } else if (const std::string spelled = SpellingIn(path, name); !spelled.empty()) {
        path /= AsPath(spelled);
      } else {
        return "";
      }
    }
    return PathText(path);
  }

  std::string SpellingIn(const fs::path& folder, std::string_view name) {
    const std::lock_guard lock(mutex_);
    auto [listing, is_new] = listings_.try_emplace(PathText(folder));
    std::error_code error;
    if (is_new) {
      for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator();
           entry.increment(error)) {
        const std::string spelled = PathText(entry->path().filename());
        listing.value()[AsciiLower(spelled)] = spelled;
      }
    }
    const auto found = listing->second.find(AsciiLower(name));
    return found == listing->second.end() ? "" : found->second;
  }

  std::string root_;
  std::mutex mutex_;
  HashMap<std::string, HashMap<std::string, std::string>> listings_;
  bool has_two_tiers_;
};

class SingleFileSource : public SymbolSource {
 public:
  explicit SingleFileSource(std::string path) : path_(std::move(path)) {
    try {
      debug_id_ = OpenSymbolFile({path_, OpenSource(path_), path_}, 0)->facts().identity.debug_id;
    } catch (const Error&) {
      // It may be a source map. If not, the search for its name will say what is wrong with it.
    }
  }

  bool Search(const FileSearch& search) override {
    const std::string name = AsciiLower(BaseName(path_));
    const std::vector<std::string>& plain = search.wanted.plain_paths;
    const bool has_name = std::any_of(plain.begin(), plain.end(), [&](const std::string& path) {
      return AsciiLower(path) == name;
    });
    // Every module with an identity has a Breakpad path that holds it, and any format will do
    // there.
    const std::vector<std::string>& stored = search.wanted.store_paths;
    const bool has_identity = search.wanted.role == FileRole::kBreakpad && !stored.empty() &&
                              stored.front().find("/" + debug_id_ + "/") != std::string::npos;
    return (has_name || has_identity) && search.OfferPath(path_, /*is_vouched_for=*/true);
  }

 private:
  std::string path_;
  std::string debug_id_;
};

class OwnPathSource : public SymbolSource {
 public:
  bool Search(const FileSearch& search) override {
    const std::vector<std::string>& paths = search.wanted.own_paths;
    return std::any_of(paths.begin(), paths.end(), [&](const std::string& path) {
      return IsOnThisMachine(path) && search.OfferPath(path);
    });
  }
};

}  // namespace

bool IsOnThisMachine(const std::string& path) {
  const bool is_share = path.find_first_not_of("/\\") >= 2 || path.starts_with("\\?");
  return !is_share && AsPath(path).is_absolute();
}

std::shared_ptr<SymbolSource> MakeFolderSource(std::string folder) {
  return std::make_shared<FolderSource>(std::move(folder));
}

std::shared_ptr<SymbolSource> MakeSingleFileSource(std::string path) {
  return std::make_shared<SingleFileSource>(std::move(path));
}

std::shared_ptr<SymbolSource> MakeOwnPathSource() {
  return std::make_shared<OwnPathSource>();
}

}  // namespace tracelode
