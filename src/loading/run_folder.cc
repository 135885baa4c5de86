#include "loading/run_folder.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/io/file_type.h"
#include "base/io/folders.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "formats/file_format.h"

namespace tracelode {
namespace {

// Nothing if it is no trace.
std::optional<int> RankOf(const std::string& path) {
  const std::string name = AsciiLower(BaseName(path));
  if (name.starts_with('.') || name.ends_with(".partial") || name.ends_with(".old") ||
      !IsRegularFile(path))
    return std::nullopt;
  // A damaged run must fail to load, and not go missing.
  if (name.ends_with(".tlode") || name.ends_with(".etl")) return 0;
  const std::vector<uint8_t> head = UnpackedHeadOf(path);
  if (IsZip(head)) return 0;
  const Importer* format = GuessFormat(path, head);
  if (format == nullptr || format->role == ImportRole::kSideFile) return std::nullopt;
  return format->rank;
}

// Folded stacks and the like that lie beside fuller traces were made from those.
std::vector<std::string> TraceFilesIn(const std::string& folder) {
  std::vector<std::string> traces;
  std::vector<std::string> sums;
  for (const std::string& path : ListFolder(folder)) {
    if (const std::optional<int> rank = RankOf(path))
      (*rank < kRankOfSums ? traces : sums).push_back(path);
  }
  return traces.empty() ? sums : traces;
}

// Mozilla's CI leaves these two halves of a run, and beside them the same again, merged.
std::vector<std::string> SessionPairIn(const std::string& folder) {
  std::vector<std::string> pair = {folder + "/kernel_session.etl", folder + "/user_session.etl"};
  return std::all_of(pair.begin(), pair.end(), IsRegularFile) ? pair : std::vector<std::string>();
}

std::vector<std::string> TracesIn(const std::string& folder) {
  std::vector<std::string> paths = SessionPairIn(folder);
  return paths.empty() ? TraceFilesIn(folder) : paths;
}

// Empty unless the folder is an archive of Speedometer runs.
std::vector<std::string> BrowserFoldersIn(const std::string& folder) {
  if (!IsRegularFile(folder + "/manifest.json")) return {};
  std::vector<std::string> folders = ListFolder(folder);
  std::erase_if(folders, [](const std::string& path) {
    if (!IsFolder(path)) return true;
    const std::vector<std::string> files = ListFolder(path);
    return files.empty() || !BaseName(files.front()).starts_with("cycle-");
  });
  return folders;
}

}  // namespace

std::vector<RunFiles> RunsAt(const std::string& path) {
  if (!IsFolder(path)) return {{path, {path}}};
  if (std::vector<std::string> pair = SessionPairIn(path); !pair.empty())
    return {{path, std::move(pair)}};
  const std::vector<std::string> browsers = BrowserFoldersIn(path);
  if (browsers.size() > 1) {
    throw Error(
        fmt::format("{} holds several browsers; name one, such as {}", path, browsers.front()));
  }
  std::vector<RunFiles> runs;
  const std::string& folder = browsers.empty() ? path : browsers.front();
  const std::vector<std::string> files = TraceFilesIn(folder);
  for (const std::string& entry : ListFolder(folder)) {
    if (std::find(files.begin(), files.end(), entry) != files.end())
      runs.push_back({entry, {entry}});
    if (!IsFolder(entry) || BaseName(entry).starts_with('.')) continue;
    if (std::vector<std::string> paths = TracesIn(entry); !paths.empty())
      runs.push_back({entry, std::move(paths)});
  }
  if (runs.empty()) throw Error(fmt::format("{} holds no traces", path));
  return runs;
}

bool HasPrivateRun(const std::vector<std::string>& paths) {
  return std::any_of(paths.begin(), paths.end(), [](const std::string& path) {
    if (!IsFolder(path)) return IsRegularFile(path) && IsPrivateFile(path);
    const std::vector<RunFiles> runs = RunsAt(path);
    return IsPrivateFile(path) || std::any_of(runs.begin(), runs.end(), [](const RunFiles& run) {
             return std::any_of(run.paths.begin(), run.paths.end(), IsPrivateFile);
           });
  });
}

}  // namespace tracelode
