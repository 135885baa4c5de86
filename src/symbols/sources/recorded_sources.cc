#include "symbols/sources/recorded_sources.h"

#include <map>
#include <set>
#include <vector>

#include "base/io/folders.h"
#include "symbols/maps/script_names.h"
#include "symbols/sources/source_file.h"
#include "symbols/sources/source_fit.h"
#include "symbols/sources/source_search.h"

namespace tracelode {
namespace {

std::set<SourceKey> NativeSourcesOf(const Trace& trace) {
  const Symbols& symbols = trace.symbols;
  std::set<SourceKey> sources;
  for (const FrameIndex frame : symbols.of_frame.indexes()) {
    for (PlaceIndex place = symbols.of_frame[frame]; place.valid();
         place = symbols.places[place].inlined_at)
      sources.emplace(trace.frames[frame].module(), symbols.places[place].file);
  }
  return sources;
}

class SourceRecorder {
 public:
  SourceRecorder(Trace& trace, bool keeps_scripts) : trace_(trace), keeps_scripts_(keeps_scripts) {}

  void NoteNative(SourceKey source) {
    if (trace_.program_text.checksums.contains(source)) return;
    if (const std::optional<std::string> bytes = Read(source))
      NoteBuilt(source, *bytes, trace_.modules[source.first].path);
  }

  // The functions of one script, by the URL of their source.
  void NoteScript(StringIndex url,
                  const std::map<StringIndex, std::vector<JitFunctionIndex>>& by_source,
                  const SymbolSources& map_sources) {
    const bool is_mapped = by_source.size() > 1 || !by_source.contains(url);
    const MappedSources map =
        is_mapped ? FindMappedSources(trace_, url, map_sources) : MappedSources();
    for (const auto& [source_url, functions] : by_source) {
      const SourceKey source = {{}, source_url};
      const auto in_map = map.texts.find(std::string(trace_.strings[source_url]));
      if (source_url != url && in_map != map.texts.end()) {
        Note(source, in_map->second);
        Keep(source_url, functions, in_map->second);
        continue;
      }
      const std::optional<std::string> bytes = Read(source);
      if (!bytes) continue;
      if (source_url != url) {
        if (NoteBuilt(source, *bytes, url)) Keep(source_url, functions, *bytes);
        continue;
      }
      // A loader may have compiled another text under the file's name.
      if (PredatesRecording(PathOf(url)) &&
          JudgeSourceFit(trace_, source, DecodeSource(*bytes)) != SourceFit::kContradicted) {
        Note(source, *bytes);
        Keep(url, functions, *bytes);
      }
    }
  }

 private:
  std::string PathOf(StringIndex file) const { return LocalPathOf(trace_.strings[file]); }

  // Any recorded process chooses the paths, so this gives nothing that is not source code.
  std::optional<std::string> Read(SourceKey source) const {
    const std::string path = PathOf(source.second);
    const SharedSource file = TryOpenFile(path);
    std::optional<std::string> bytes = file ? ReadSourceBytes(*file) : std::nullopt;
    if (!bytes || IsSourceName(CanonicalPath(path)) ||
        JudgeSourceFit(trace_, source, DecodeSource(*bytes)) == SourceFit::kConfirmed)
      return bytes;
    return std::nullopt;
  }

  // Of a file that was written meanwhile, any version may have run.
  bool PredatesRecording(const std::string& path) const {
    const std::optional<int64_t> written = ModificationTime(path);
    return written && *written <= WallTimeAt(trace_, 0).value_or(0);
  }

  // For a source that `product` was built from. Returns whether it is still that version.
  bool NoteBuilt(SourceKey source, std::string_view bytes, StringIndex product) {
    const std::optional<int64_t> built = ModificationTime(PathOf(product));
    if (!built) return false;
    if (ModificationTime(PathOf(source.second)).value_or(0) > *built) {
      trace_.program_text.checksums[source] = {};
      return false;
    }
    // A product that was built again meanwhile says nothing about the one that ran.
    if (!PredatesRecording(PathOf(source.second))) return false;
    Note(source, bytes);
    return true;
  }

  void Note(SourceKey source, std::string_view bytes) {
    trace_.program_text.checksums[source] = trace_.strings.Intern(ChecksumOf(bytes));
  }

  // What the runtime itself gave stays.
  void Keep(StringIndex url, const std::vector<JitFunctionIndex>& functions,
            std::string_view bytes) {
    if (!keeps_scripts_ || bytes.size() > ProgramText::kLargestSource) return;
    const StringIndex text = trace_.strings.Intern(DecodeSource(bytes));
    for (const JitFunctionIndex function : functions) {
      KeptScript& script = trace_.program_text.scripts[function];
      if (script.url != url) script = {url, text};
    }
  }

  Trace& trace_;
  bool keeps_scripts_;
};

}  // namespace

void NoteRecordedSources(Trace& trace, const SymbolSources& map_sources, bool keeps_scripts) {
  SourceRecorder recorder(trace, keeps_scripts);
  for (const SourceKey& source : NativeSourcesOf(trace)) recorder.NoteNative(source);

  std::map<StringIndex, std::map<StringIndex, std::vector<JitFunctionIndex>>> scripts;
  for (const JitFunctionIndex index : trace.jit_functions.indexes()) {
    const JitFunction& function = trace.jit_functions[index];
    if (function.kind == CodeKind::kJavaScript && function.url.valid())
      scripts[function.url][trace.SourceOf(index).url].push_back(index);
  }
  for (const auto& [url, by_source] : scripts) recorder.NoteScript(url, by_source, map_sources);
}

}  // namespace tracelode
