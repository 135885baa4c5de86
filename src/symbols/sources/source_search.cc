#include "symbols/sources/source_search.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/io/folders.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "base/text/url.h"
#include "symbols/maps/script_names.h"
#include "symbols/search/folder_source.h"
#include "symbols/sources/source_file.h"
#include "symbols/sources/source_fit.h"

namespace tracelode {
namespace {

// With forward slashes. Mozilla's symbols have "hg:REPOSITORY:PATH:REVISION".
std::string PlainSourceName(std::string_view file) {
  if (TakePrefix(file, "hg:") || TakePrefix(file, "git:")) {
    TakeUntil(file, ':');
    file = TakeUntil(file, ':');
  }
  std::string name(file);
  std::replace(name.begin(), name.end(), '\\', '/');
  return name;
}

// What follows the mapping's start in `name`, unless that leads out of its folder.
WantedFile WantedUnder(const SourcePath::Mapping& mapping, const std::string& name) {
  if (mapping.from.empty()) return WantedScript(name);
  const std::string local = LocalPathOf(name);
  for (const std::string& spelling : {name, local}) {
    if (!AsciiLower(spelling).starts_with(AsciiLower(mapping.from))) continue;
    std::string rest = spelling.substr(mapping.from.size());
    if (SplitUrl(spelling)) rest = PercentDecode(rest.substr(0, rest.find_first_of("?#")));
    const std::filesystem::path normal = AsPath(rest).lexically_normal();
    if (normal.empty() || normal.has_root_path() || *normal.begin() == "..") break;
    return {.plain_paths = {PlainSourceName(PathText(normal))}};
  }
  return {};
}

class SourceSearch {
 public:
  SourceSearch(const Trace& trace, SourceKey source, JitFunctionIndex function,
               const SourcePath& path)
      : trace_(trace),
        source_(source),
        path_(path),
        name_(PlainSourceName(trace.strings[source.second])) {
    const auto checksum = trace.program_text.checksums.find(source);
    if (checksum != trace.program_text.checksums.end()) checksum_ = trace.strings[checksum->second];
    if (function.valid() && trace.symbols.originals.contains(function))
      generated_url_ = trace.jit_functions[function].url;
  }

  SourceText Run(const SymbolSources& map_sources) {
    // A map has the text as it was built, so it comes before a file that nothing proves.
    const bool is_found = checksum_ ? SearchFiles() || SearchMap(map_sources)
                                    : SearchMap(map_sources) || SearchFiles();
    if (!is_found && result_.note.empty()) result_.note = DescribeAbsence();
    return std::move(result_);
  }

 private:
  bool SearchFiles() {
    for (const SourcePath::Mapping& mapping : path_.named) {
      if (SearchIn(*MakeFolderSource(mapping.to), WantedUnder(mapping, name_), /*is_named=*/true))
        return true;
    }
    const WantedFile wanted = WantedScript(name_);
    if (SearchIn(*MakeOwnPathSource(), wanted, /*is_named=*/false)) return true;
    // Too many native files have one name and a few words in common.
    if (!HasUsableChecksum() && source_.first.valid() && AsPath(name_).has_root_path())
      return false;
    return std::any_of(path_.nearby.begin(), path_.nearby.end(), [&](const std::string& folder) {
      return SearchIn(*MakeFolderSource(folder), wanted, /*is_named=*/false);
    });
  }

  bool SearchIn(SymbolSource& place, const WantedFile& wanted, bool is_named) {
    const auto judge = [&](const SymbolInput& input) -> std::optional<SymbolFault> {
      if (TakeFile(input, is_named)) return std::nullopt;
      return SymbolFault{&kSymbolMismatch, input.name};
    };
    std::vector<SymbolFault> faults;
    const bool is_found = place.Search({wanted, judge, faults});
    for (const SymbolFault& fault : faults) {
      if (fault.kind == &kUnreadableSymbols) Refuse(Capitalised(fault.text) + ".");
    }
    return is_found;
  }

  bool TakeFile(const SymbolInput& file, bool is_named) {
    if (!HasUsableChecksum()) {
      if (!IsSourceName(CanonicalPath(file.path))) {
        return Refuse(fmt::format(
            "{} was not read: the trace has no checksum of it, and its name is not that of source "
            "code.",
            file.name));
      }
      if (!is_named && !MayReadUnnamed(file.path)) return false;
    }
    const std::optional<std::string> bytes = ReadSourceBytes(*file.source);
    if (!bytes) {
      return Refuse(fmt::format("{} is larger than {}.", file.name,
                                FormatBytes(ProgramText::kLargestSource)));
    }
    if (!TakeText(file.name, *bytes, is_named)) return false;
    if (result_.proof == SourceProof::kNames &&
        ModificationTime(file.path).value_or(0) > LatestUnchangedTime(/*is_map=*/false))
      result_.note =
          "It is newer than the code that ran, so the weights may stand at the wrong lines.";
    return true;
  }

  bool SearchMap(const SymbolSources& map_sources) {
    if (!generated_url_.valid()) return false;
    const MappedSources map = FindMappedSources(trace_, generated_url_, map_sources);
    const auto text = map.texts.find(std::string(trace_.strings[source_.second]));
    if (text == map.texts.end()) return false;
    if (!HasUsableChecksum() && !map.is_from_named_place &&
        !MayReadUnnamed(map.map_name, /*is_map=*/true))
      return false;
    return TakeText(map.map_name, text->second, /*is_named=*/true);
  }

  // For a file that has no checksum, in a place that the user has not named.
  bool MayReadUnnamed(const std::string& file, bool is_map = false) {
    const std::string remedy =
        fmt::format("To see it anyway, add --source {}", PathText(AsPath(file).parent_path()));
    const auto holds_it = [&](const std::string& folder) { return IsInFolder(file, folder); };
    const auto is_named = [&](const SourcePath::Mapping& named) { return holds_it(named.to); };
    if (std::any_of(path_.named.begin(), path_.named.end(), is_named)) return true;
    if (std::none_of(path_.nearby.begin(), path_.nearby.end(), holds_it)) {
      return Refuse(
          fmt::format("{} was not read: the trace has no checksum of it, and may name any file. {}",
                      file, remedy));
    }
    if (checksum_ || ModificationTime(file).value_or(0) > LatestUnchangedTime(is_map))
      return Refuse(fmt::format("{} is newer than the code that ran. {}", file, remedy));
    return true;
  }

  int64_t LatestUnchangedTime(bool is_map) const {
    const int64_t recorded = WallTimeAt(trace_, trace_.recording.duration)
                                 .value_or(path_.trace_written_at.value_or(INT64_MAX));
    const StringIndex built =
        source_.first.valid() ? trace_.modules[source_.first].path : generated_url_;
    if (is_map) return recorded;
    return std::min(recorded,
                    ModificationTime(LocalPathOf(trace_.strings[built])).value_or(INT64_MAX));
  }

  bool TakeText(const std::string& origin, std::string_view bytes, bool is_named) {
    std::string text = DecodeSource(bytes);
    if (HasUsableChecksum()) {
      if (!HasChecksum(bytes, *checksum_))
        return Refuse(fmt::format("{} is not the version that ran: its checksum differs.", origin));
      result_ = {.proof = SourceProof::kChecksum, .origin = origin, .text = std::move(text)};
      return true;
    }
    const SourceFit fit = JudgeSourceFit(trace_, source_, text);
    if (fit == SourceFit::kContradicted) {
      return Refuse(fmt::format(
          "{} is not the text that ran: its functions are not where the trace has them.", origin));
    }
    if (fit == SourceFit::kUnknown && !is_named) {
      return Refuse(fmt::format(
          "Nothing shows that {} is the text that ran. To see it anyway, add --source {}", origin,
          PathText(AsPath(origin).parent_path())));
    }
    result_ = {.proof = SourceProof::kNames,
               .origin = origin,
               .text = std::move(text),
               .note = "The trace has no checksum of it, so it may be another version."};
    return true;
  }

  bool HasUsableChecksum() const { return checksum_ && !checksum_->empty(); }

  // The first candidate is the likeliest, so its reason stands.
  bool Refuse(std::string reason) {
    if (result_.note.empty()) result_.note = std::move(reason);
    return false;
  }

  std::string DescribeAbsence() const {
    if (name_.starts_with("node:")) return fmt::format("{} is built into Node.", name_);
    return fmt::format("{} was not found. Name its folder with --source{}.", name_,
                       IsHttpUrl(name_) ? ", or record Chromium with --keep-scripts" : "");
  }

  const Trace& trace_;
  SourceKey source_;
  const SourcePath& path_;
  std::string name_;
  std::optional<std::string_view> checksum_;
  StringIndex generated_url_;  // If a source map led to it.
  SourceText result_;
};

}  // namespace

std::string_view NameOf(SourceProof proof) {
  switch (proof) {
    case SourceProof::kNames:
      return "names";
    case SourceProof::kChecksum:
      return "checksum";
    case SourceProof::kKept:
      return "kept";
    case SourceProof::kNone:
      break;
  }
  return "none";
}

SourceText FindSourceText(const Trace& trace, SourceKey source, JitFunctionIndex function,
                          const SourcePath& path, const SymbolSources& map_sources) {
  const auto kept = trace.program_text.scripts.find(function);
  if (kept != trace.program_text.scripts.end() && kept->second.url == source.second) {
    return {.proof = SourceProof::kKept,
            .text = std::string(trace.strings[kept->second.text]),
            .first_line = std::max(kept->second.first_line, 1U)};
  }
  if (!source.second.valid()) return {.note = "The function belongs to no named script."};
  return SourceSearch(trace, source, function, path).Run(map_sources);
}

std::optional<int64_t> WallTimeAt(const Trace& trace, TimeNs time) {
  constexpr int64_t kFarthestSecond = int64_t{1} << 32;
  const std::optional<WallTime>& start = trace.recording.start;
  if (!start || std::abs(start->unix_seconds) > kFarthestSecond) return std::nullopt;
  return start->unix_seconds * kSecond + start->nanoseconds + time;
}

}  // namespace tracelode
