#include "symbols/search/server_source.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "base/url.h"
#include "symbols/search/downloader.h"
#include "symbols/search/symbol_cache.h"

namespace tracelode {
namespace {

class ServerSource : public SymbolSource {
 public:
  ServerSource(SymbolServer server, std::chrono::seconds patience, Progress& progress)
      : server_(std::move(server)),
        root_(*SplitUrl(server_.url)),
        cache_(server_.cache_folder),
        downloader_(patience, progress) {
    while (root_.path.ends_with('/')) root_.path.remove_suffix(1);
  }

  bool is_remote() const override { return true; }
  bool prefers_breakpad() const override { return server_.roles.front() == FileRole::kBreakpad; }

  bool Search(const FileSearch& search) override {
    const WantedFile& wanted = search.wanted;
    if (std::count(server_.roles.begin(), server_.roles.end(), wanted.role) == 0) return false;
    // A source map has no identity to be cached by.
    const bool is_cached = wanted.role != FileRole::kSourceMap;
    const std::vector<std::string>& paths = is_cached ? wanted.store_paths : wanted.plain_paths;
    if (paths.empty()) return false;
    const std::string cache_path = is_cached ? paths.front() : "";
    if (is_cached && OfferCached(search, cache_path)) return true;

    for (const std::string& path : paths) {
      if (server_.is_debuginfod && !path.starts_with("buildid/")) continue;
      const Outcome outcome = OfferDownload(search, path, cache_path);
      if (outcome != Outcome::kMissing) return outcome == Outcome::kTaken;
    }
    return false;
  }

 private:
  enum class Outcome { kTaken, kMissing, kFailed };

  bool OfferCached(const FileSearch& search, const std::string& cache_path) const {
    const std::string path = cache_.Find(cache_path);
    if (path.empty()) return false;
    std::vector<SymbolFault> unreported;
    if (FileSearch{search.wanted, search.judge, unreported}.OfferPath(path)) return true;
    cache_.Remove(cache_path);  // Something else has spoiled it.
    return false;
  }

  Outcome OfferDownload(const FileSearch& search, const std::string& path,
                        const std::string& cache_path) {
    const std::string below_host = fmt::format("{}/{}", root_.path, PercentEncode(path));
    const std::string url =
        fmt::format("{}://{}{}{}", root_.scheme, root_.authority, below_host, root_.suffix);
    // Without a password or token.
    const std::string shown =
        fmt::format("{}://{}{}", root_.scheme,
                    root_.authority.substr(root_.authority.rfind('@') + 1), below_host);
    if (const std::optional<std::string> note = cache_.RecentMiss(url)) {
      if (!note->empty()) search.faults.push_back({&kSymbolMismatch, *note});
      return Outcome::kMissing;
    }

    Download download = downloader_.Get(url, path.substr(0, path.find('/', sizeof("buildid"))));
    if (download.content) {
      try {
        download.content = Decompressed(download.content);
      } catch (const Error& error) {
        download = {.failure = fmt::format("it {}", error.what())};
      }
    }
    if (!download.failure.empty()) {
      search.faults.push_back(
          {&kSymbolDownloadFailed, fmt::format("{} ({})", shown, download.failure)});
      return Outcome::kFailed;
    }
    if (!download.content) {
      cache_.NoteMiss(url, "");
      return Outcome::kMissing;
    }

    if (const std::optional<SymbolFault> fault = search.Examine({shown, download.content})) {
      search.faults.push_back(*fault);
      // The wrong file will stay wrong. An unreadable one may be a cut reply, or a login page.
      if (fault->kind == &kSymbolMismatch && !cache_path.empty()) cache_.NoteMiss(url, fault->text);
      return Outcome::kMissing;
    }
    try {
      if (!cache_path.empty()) cache_.Keep(cache_path, *download.content);
    } catch (const Error& error) {
      // On Windows, the copy that another process has just stored may be in use.
      if (cache_.Find(cache_path).empty())
        search.faults.push_back({&kSymbolDownloadFailed, error.what()});
    }
    return Outcome::kTaken;
  }

  SymbolServer server_;
  UrlParts root_;
  SymbolCache cache_;
  Downloader downloader_;
};

}  // namespace

std::shared_ptr<SymbolSource> MakeServerSource(SymbolServer server, std::chrono::seconds patience,
                                               Progress& progress) {
  return std::make_shared<ServerSource>(std::move(server), patience, progress);
}

}  // namespace tracelode
