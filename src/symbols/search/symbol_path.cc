#include "symbols/search/symbol_path.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/io/file_type.h"
#include "base/io/folders.h"
#include "base/os/system.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "base/text/url.h"
#include "symbols/search/archive_source.h"
#include "symbols/search/debuginfod.h"
#include "symbols/search/folder_source.h"
#include "symbols/search/server_source.h"
#include "symbols/search/symbol_cache.h"

namespace tracelode {
namespace {

std::optional<SymbolServer> ServerByShortName(std::string_view name) {
  if (name == "microsoft")
    return {{"https://msdl.microsoft.com/download/symbols", {FileRole::kPdb, FileRole::kPe}}};
  if (name == "mozilla")
    return {{"https://symbols.mozilla.org", {FileRole::kBreakpad, FileRole::kPdb, FileRole::kPe}}};
  if (name == "chromium") {
    return {{"https://chromium-browser-symsrv.commondatastorage.googleapis.com",
             {FileRole::kPdb, FileRole::kPe}}};
  }
  return std::nullopt;
}

bool IsZipFile(const std::string& path) {
  return IsRegularFile(path) && IsZip(OpenSource(path)->Read(0, 4));
}

class PathBuilder {
 public:
  PathBuilder(const SymbolRequest& request, Progress& progress)
      : request_(request), progress_(progress) {}

  const SymbolSources& sources() const { return sources_; }

  void AddLocation(const std::string& location) {
    if (IsFolder(location)) {
      AddFolder(location);
    } else if (std::optional<SymbolServer> known = ServerByShortName(AsciiLower(location))) {
      AddServer(std::move(*known));
    } else if (IsZipFile(location)) {
      sources_.push_back(MakeArchiveSource(location, progress_));
    } else if (IsRegularFile(location)) {
      sources_.push_back(MakeSingleFileSource(location));
    } else if (location.find_first_of("*;") != std::string::npos) {
      AddWindowsPath(location);
    } else if (IsHttpUrl(location)) {
      AddServer({location,
                 {FileRole::kPdb, FileRole::kBreakpad, FileRole::kPe, FileRole::kElfDebug,
                  FileRole::kElfProgram, FileRole::kSourceMap}});
    } else {
      throw Error(fmt::format(
          "--symbols {} is no folder, file or HTTP URL, nor microsoft, mozilla or chromium",
          location));
    }
  }

  void AddSurroundings(const std::string& input) {
    if (!IsRegularFile(input)) return;  // A pipe can be read only once.
    if (IsZipFile(input)) sources_.push_back(MakeArchiveSource(input, progress_));
    const std::string parent = PathText(AsPath(input).parent_path());
    const std::string folder = parent.empty() ? "." : parent;
    // Where PerfView and WPR leave the PDBs that they make for .NET's native images.
    for (const std::string& place : {folder, folder + "/symbols", input + ".NGENPDB"})
      AddFolder(place);
  }

  void AddThisMachine() {
    sources_.push_back(MakeOwnPathSource());
    AddFolder("/usr/lib/debug");
    // Where perf keeps a copy of each binary that it has sampled.
    if (const std::string home = EnvironmentValue("HOME"); !home.empty())
      AddFolder(home + "/.debug");
  }

  // As in "C:\mine;cache*C:\cache;srv*C:\store*https://server".
  void AddWindowsPath(std::string_view list) {
    std::string shared_cache;
    while (!list.empty()) {
      std::string_view entry = Trim(TakeUntil(list, ';'));
      std::string_view rest = entry;
      const std::string kind = AsciiLower(TakeUntil(rest, '*'));
      if (kind == "symsrv") TakeUntil(rest, '*');  // The name of the library to use.
      if (kind == "symsrv" || kind == "srv" || kind == "cache") entry = rest;

      std::string cache = shared_cache;
      while (!entry.empty()) {
        const std::string store(TakeUntil(entry, '*'));
        if (IsHttpUrl(store)) {
          AddServer({store, {FileRole::kPdb, FileRole::kPe}, cache});
          continue;
        }
        AddFolder(store);
        // A path for another system would become a folder with an odd name.
        if (AsPath(store).is_absolute() && cache == shared_cache) cache = store;
      }
      if (kind == "cache") shared_cache = cache;
    }
  }

  void AddDebuginfodServers(std::string_view list) {
    while (!list.empty()) {
      const std::string url(Trim(TakeUntil(list, ' ')));
      if (url.starts_with("file://")) AddFolder(url.substr(sizeof("file://") - 1));
      const std::string whole = url.empty() || SplitUrl(url) ? url : "http://" + url;
      if (IsHttpUrl(whole)) AddServer(DebuginfodServer(whole, request_.is_for_recording));
    }
  }

 private:
  void AddFolder(const std::string& folder) {
    const auto is_same = [&](const std::string& known) { return IsSameFile(known, folder); };
    if (!IsFolder(folder) || std::any_of(folders_.begin(), folders_.end(), is_same)) return;
    folders_.push_back(folder);
    sources_.push_back(MakeFolderSource(folder));
  }

  void AddServer(SymbolServer server) {
    if (server.cache_folder.empty()) server.cache_folder = SymbolCache::UsualFolder();
    if (request_.patience) server.rules.http.patience = *request_.patience;
    sources_.push_back(MakeServerSource(std::move(server), progress_));
  }

  const SymbolRequest& request_;
  Progress& progress_;
  SymbolSources sources_;
  std::vector<std::string> folders_;
};

}  // namespace

SymbolPath MakeSymbolPath(const SymbolRequest& request, Progress& progress) {
  PathBuilder builder(request, progress);
  for (const std::string& location : request.locations) builder.AddLocation(location);
  SymbolPath path = {.named = builder.sources()};
  for (const std::string& input : request.inputs) builder.AddSurroundings(input);
  builder.AddThisMachine();
  builder.AddWindowsPath(EnvironmentValue("_NT_SYMBOL_PATH"));
  builder.AddDebuginfodServers(EnvironmentValue("DEBUGINFOD_URLS"));
  path.all = builder.sources();
  return path;
}

}  // namespace tracelode
