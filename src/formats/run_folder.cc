#include "formats/run_folder.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/file_type.h"
#include "base/folders.h"
#include "base/text.h"
#include "formats/file_format.h"

namespace tracelode {
namespace {

bool IsRun(const std::string& path) {
  const std::string name = AsciiLower(BaseName(path));
  if (name.starts_with('.') || !IsRegularFile(path)) return false;
  // A damaged run must fail to load, and not go missing.
  if (name.ends_with(".tlode") || name.ends_with(".etl")) return true;
  const std::vector<uint8_t> head = OpenSource(path)->Read(0, kHeadSize);
  const std::optional<FileFormat> format = GuessFormat(path, head);
  return IsZip(head) || IsGzip(head) || (format && format != FileFormat::kRuntimeFile);
}

}  // namespace

std::vector<std::string> RunsAt(const std::string& path) {
  if (!IsFolder(path)) return {path};
  std::vector<std::string> runs = ListFolder(path);
  std::erase_if(runs, [](const std::string& entry) { return !IsRun(entry); });
  if (runs.empty()) {
    throw Error(fmt::format(
        "{} holds no traces{}", path,
        IsRegularFile(path + "/manifest.json") ? "; name the folder of one browser in it" : ""));
  }
  return runs;
}

}  // namespace tracelode
