#include "cli/exported_runs.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/containers/fingerprint.h"
#include "base/io/byte_source.h"
#include "base/io/folders.h"
#include "base/text/paths.h"
#include "base/version.h"
#include "tables/jsonl.h"

namespace tracelode::cli {
namespace {

// With its size and time if it names a file, such as a run or a file of labels.
std::string DescribeValue(const std::string& value) {
  const SharedSource file = IsRegularFile(value) ? TryOpenFile(value) : nullptr;
  if (!file) return value + '\n';
  return fmt::format("{} {} {}\n", CanonicalPath(value), file->size(),
                     ModificationTime(value).value_or(0));
}

std::string DescribeOption(const Option& option) {
  std::string text = option.names + '\n';
  if (const auto* flag = std::get_if<bool*>(&option.target)) return **flag ? text : "";
  if (const auto* value = std::get_if<std::optional<std::string>*>(&option.target))
    return **value ? text + DescribeValue(***value) : "";
  for (const std::string& value : *std::get<std::vector<std::string>*>(option.target))
    text += DescribeValue(value);
  return text;
}

}  // namespace

ExportedRuns::ExportedRuns(std::string folder, const std::vector<Option>& options)
    : folder_(std::move(folder)), options_(kVersion) {
  for (const Option& option : options) {
    if (!option.is_positional() && !option.names.ends_with("--output"))
      options_ += DescribeOption(option);
  }
  if (!IsFolder(notes_folder())) return;
  constexpr size_t kLongestDigest = 64;
  for (const std::string& path : ListFolder(notes_folder())) {
    if (const SharedSource note = TryOpenFile(path))
      trace_ids_.emplace(AsText(note->Read(0, kLongestDigest)), BaseName(path));
  }
}

bool ExportedRuns::Has(const RunFiles& run) const {
  const auto known = trace_ids_.find(DigestOf(run));
  return known != trace_ids_.end() && HasJsonlTables(known->second, folder_);
}

void ExportedRuns::Add(const RunFiles& run, const std::string& trace_id,
                       const std::function<void()>& write) const {
  const std::string path = notes_folder() + "/" + trace_id;
  RemoveTree(path);
  write();
  if (run.paths.empty()) return;
  MakeFolders(notes_folder());
  FileOutput note(path);
  note.Write(DigestOf(run));
  note.Commit();
}

std::string ExportedRuns::DigestOf(const RunFiles& run) const {
  std::string facts = options_;
  for (const std::string& path : run.paths) facts += DescribeValue(path);
  return fmt::format("{:016x}", FingerprintOf(AsBytes(facts)).low);
}

}  // namespace tracelode::cli
