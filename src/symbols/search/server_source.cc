#include "symbols/search/server_source.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/io/inputs.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "base/text/url.h"
#include "symbols/files/breakpad_symbols.h"
#include "symbols/search/downloader.h"
#include "symbols/search/symbol_cache.h"

namespace tracelode {
namespace {

// A remembered miss is reported again each time, so its note holds the fault.
std::string NoteOf(const std::optional<SymbolFault>& fault) {
  return fault ? fmt::format("{} {}", fault->kind->id, fault->text) : "";
}

std::optional<SymbolFault> FaultIn(std::string_view note) {
  const std::string_view id = TakeUntil(note, ' ');
  for (const ProblemKind* kind : {&kSymbolMismatch, &kUnreadableSymbols, &kSymbolDownloadFailed}) {
    if (kind->id == id) return SymbolFault{kind, std::string(note)};
  }
  return std::nullopt;
}

Download Expanded(Download download) {
  if (!download.content) return download;
  try {
    // Compressed data tells where it ends.
    SharedSource plain = Decompressed(download.content);
    if (plain != download.content) return {std::move(plain)};
  } catch (const Error& error) {
    return {.failure = fmt::format("it {}", error.what())};
  }
  const ByteSource& content = *download.content;
  if (download.may_be_cut && StartsLikeBreakpad(content.Read(0, kHeadSize)) &&
      AsText(content.Read(content.size() - 1, 1)) != "\n") {
    return {.failure = "it ends in the middle of a line"};
  }
  return download;
}

class ServerSource : public SymbolSource {
 public:
  ServerSource(SymbolServer server, Progress& progress)
      : server_(std::move(server)),
        root_(*SplitUrl(server_.url)),
        cache_(server_.cache_folder),
        downloader_(server_.rules, progress) {
    while (root_.path.ends_with('/')) root_.path.remove_suffix(1);
  }

  bool is_remote() const override { return true; }
  bool prefers_breakpad() const override { return server_.roles.front() == FileRole::kBreakpad; }

  // A kernel's debug file has hundreds of megabytes.
  SymbolDetail EnoughFor(const WantedModule& module) const override {
    return module.is_kernel && server_.is_debuginfod ? SymbolDetail::kFunctions
                                                     : server_.enough_detail;
  }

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

  // A spoiled entry is passed over in silence, and replaced if the server has the file.
  bool OfferCached(const FileSearch& search, const std::string& cache_path) const {
    std::vector<SymbolFault> unreported;
    return FileSearch{search.wanted, search.judge, unreported}.OfferPath(cache_.Find(cache_path));
  }

  Outcome OfferDownload(const FileSearch& search, const std::string& path,
                        const std::string& cache_path) {
    const std::string below_root = "/" + PercentEncode(path);
    const std::string url = fmt::format("{}://{}{}{}{}", root_.scheme, root_.authority, root_.path,
                                        below_root, root_.suffix);
    const std::string shown = ShownRoot() + below_root;
    const bool is_cached = !cache_path.empty();
    const auto miss = [&](const std::optional<SymbolFault>& fault, bool will_last) {
      if (fault) search.faults.push_back(*fault);
      if (will_last && is_cached) cache_.NoteMiss(url, NoteOf(fault));
      return Outcome::kMissing;
    };
    if (const auto note = is_cached ? cache_.RecentMiss(url, server_.miss_lifetime) : std::nullopt)
      return miss(FaultIn(*note), false);

    // A path by build id does not tell a person what is being fetched.
    const std::vector<std::string>& names = search.wanted.plain_paths;
    const std::string label(BaseName(names.empty() ? path : names.front()));
    const Download download = Expanded(downloader_.Get(url, label));
    if (!download.failure.empty()) {
      search.faults.push_back(
          {&kSymbolDownloadFailed, fmt::format("{} ({})", shown, download.failure)});
      return Outcome::kFailed;
    }
    if (download.was_forbidden) {
      return miss(
          {{&kSymbolDownloadFailed,
            ShownRoot() + " (HTTP status 403: it refuses this client, or hides what it lacks)"}},
          true);
    }
    if (!download.content) return miss(std::nullopt, true);

    const std::vector<uint8_t> head = download.content->Read(0, kHeadSize);
    if (const std::optional<SymbolFault> fault = search.Examine({shown, download.content})) {
      // A login page goes away, but the wrong file will stay wrong.
      return miss(fault, !download.may_be_cut && !Trim(AsText(head)).starts_with('<'));
    }
    // The other formats give their own size, which has been checked.
    if (is_cached && !(download.may_be_cut && StartsLikeBreakpad(head)))
      Keep(search, cache_path, *download.content);
    return Outcome::kTaken;
  }

  void Keep(const FileSearch& search, const std::string& cache_path,
            const ByteSource& content) const {
    try {
      cache_.Keep(cache_path, content);
    } catch (const Error& error) {
      // On Windows, the copy that another process has just stored may be in use.
      if (cache_.Find(cache_path).empty())
        search.faults.push_back({&kSymbolDownloadFailed, error.what()});
    }
  }

  // Without a password or token.
  std::string ShownRoot() const {
    return fmt::format("{}://{}{}", root_.scheme,
                       root_.authority.substr(root_.authority.rfind('@') + 1), root_.path);
  }

  SymbolServer server_;
  UrlParts root_;
  SymbolCache cache_;
  Downloader downloader_;
};

}  // namespace

std::shared_ptr<SymbolSource> MakeServerSource(SymbolServer server, Progress& progress) {
  return std::make_shared<ServerSource>(std::move(server), progress);
}

}  // namespace tracelode
