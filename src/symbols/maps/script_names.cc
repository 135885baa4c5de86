#include "symbols/maps/script_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>

#include "base/error.h"
#include "base/os/parallel.h"
#include "base/text/paths.h"
#include "base/text/url.h"
#include "symbols/maps/generated_function.h"
#include "symbols/maps/map_reference.h"
#include "symbols/search/folder_source.h"
#include "trace/code/jit_name.h"

namespace tracelode {
namespace {

std::string ReadScriptText(const SymbolInput& input) {
  constexpr uint64_t kLargestText = uint64_t{1} << 30;
  const SharedSource source = Decompressed(input.source);
  if (source->size() > kLargestText) throw Error("is larger than 1 GiB");
  return std::string(AsText(source->Read(0, kLargestText)));
}

class ScriptSearch {
 public:
  explicit ScriptSearch(std::string_view url) : url_(url) {}

  void Add(JitFunctionIndex index, std::vector<FrameIndex> frames, const Trace& trace) {
    const JitFunction& function = trace.jit_functions[index];
    functions_.push_back({trace.strings[function.name], int64_t{function.line} - 1,
                          int64_t{std::max(function.column, 1U)} - 1});
    wanted_lines_.push_back(functions_.back().line);
    for (const FrameIndex frame : frames)
      wanted_lines_.push_back(int64_t{trace.frames[frame].jit_line()} - 1);
    uses_.push_back({index, std::move(frames)});
  }

  // The script on this machine may have changed since, and the trace needs it no more.
  void set_was_mapped() { was_mapped_ = true; }

  std::vector<WantedFile> WantedFiles() const {
    return {WantedSourceMap(url_), WantedScript(url_)};
  }

  void Run(const SymbolSources& sources) {
    for (const std::shared_ptr<SymbolSource>& source : sources) {
      is_from_named_place_ = SearchIn(*source);
      if (is_from_named_place_) return;
    }
    if (!was_mapped_) SearchIn(*MakeOwnPathSource());
  }

  void Store(Trace& trace, std::vector<SymbolFault>& faults) const {
    faults.insert(faults.end(), faults_.begin(), faults_.end());
    for (size_t i = 0; map_ && i < functions_.size(); ++i) {
      const SourceMap::Segment* place = SegmentAt(*map_, functions_[i]);
      // A bundle's own top level is made of all its sources'.
      const bool is_script =
          functions_[i].line == 0 && functions_[i].column == 0 &&
          (functions_[i].name.empty() || functions_[i].name == kAnonymousFunction);
      if (place == nullptr || (is_script && map_->has_several_sources())) continue;
      JitFunction original = trace.jit_functions[uses_[i].function];
      original.url = trace.strings.Intern(ResolveUrl(map_url_, *place->source));
      original.line = place->source_line + 1;
      original.column = place->source_column + 1;
      const SourceMap::Segment* token = NameSegmentOf(*map_, functions_[i]);
      if (token != nullptr && token->name != nullptr)
        original.name = trace.strings.Intern(*token->name);
      trace.symbols.originals[uses_[i].function] = original;
      for (const FrameIndex frame : uses_[i].frames) StoreLine(frame, place->source, trace);
    }
  }

  MappedSources TakeSources() {
    MappedSources sources = {map_name_, is_from_named_place_};
    if (!map_) return sources;
    for (auto& [name, text] : map_->TakeSourceTexts())
      sources.texts[ResolveUrl(map_url_, name)] = std::move(text);
    return sources;
  }

 private:
  struct Use {
    JitFunctionIndex function;
    std::vector<FrameIndex> frames;
  };

  // A minifier may have inlined code of another source than the function's.
  void StoreLine(FrameIndex index, const std::string* source, Trace& trace) const {
    const Frame& frame = trace.frames[index];
    const int64_t line = int64_t{frame.jit_line()} - 1;
    const SourceMap::Segment* place = frame.jit_column() == 0
                                          ? SegmentOfLine(*map_, line)
                                          : SegmentAt(*map_, {"", line, frame.jit_column() - 1});
    if (place != nullptr && place->source == source)
      trace.symbols.original_lines[index] = place->source_line + 1;
  }

  bool SearchIn(SymbolSource& source) {
    SymbolInput script;
    std::string script_text;
    const auto read_script = [&](const SymbolInput& input) {
      script_text = ReadScriptText(script = input);
      return std::optional<SymbolFault>();
    };
    source.Search({WantedScript(url_), read_script, faults_});

    const auto judge = [&](const SymbolInput& input) {
      if (script.source && !FitScript(functions_, script_text)) return Mismatch(script);
      return Take(input, /*has_script=*/script.source != nullptr);
    };
    const WantedFile usual = WantedSourceMap(url_);
    const FileSearch search = {usual, judge, faults_};
    std::string_view reference = MapReferenceIn(script_text);
    map_url_ = url_;
    if (reference.starts_with("data:")) {
      const std::string json = ContentOfDataUrl(reference);
      if (search.Offer({script.name, MemorySource({json.begin(), json.end()})})) return true;
    } else if (reference = reference.substr(0, reference.find_first_of("?#")); !reference.empty()) {
      map_url_ = ResolveUrl(url_, reference);
      if (source.Search({WantedScript(map_url_), judge, faults_})) return true;
      // It may lie above the folder that was named.
      const bool is_relative =
          !script.path.empty() && !SplitUrl(reference) && reference.starts_with("../");
      if (is_relative && search.OfferPath(ResolveUrl(script.path, PercentDecode(reference))))
        return true;
    }
    map_url_ = url_;
    return source.Search(search);
  }

  std::optional<SymbolFault> Take(const SymbolInput& input, bool has_script) {
    auto map = std::make_unique<SourceMap>(ReadScriptText(input),
                                           std::set(wanted_lines_.begin(), wanted_lines_.end()));
    // A script that leads to its map vouches for the name.
    const bool is_for_other = !has_script && !map->file().empty() &&
                              BaseName(map->file()) != WantedScript(url_).plain_paths.back();
    if (is_for_other || !FitMap(functions_, *map, has_script)) return Mismatch(input);
    map_ = std::move(map);
    map_name_ = input.name;
    return std::nullopt;
  }

  std::optional<SymbolFault> Mismatch(const SymbolInput& input) const {
    return SymbolFault{&kSymbolMismatch,
                       fmt::format("{} does not fit the functions of {}", input.name, url_)};
  }

  std::string_view url_;
  std::vector<GeneratedFunction> functions_;
  std::vector<Use> uses_;  // One for each of those.
  std::vector<int64_t> wanted_lines_;
  bool was_mapped_ = false;
  std::string map_url_;
  std::string map_name_;
  bool is_from_named_place_ = false;
  std::unique_ptr<SourceMap> map_;
  std::vector<SymbolFault> faults_;
};

std::vector<ScriptSearch> GroupByScript(const Trace& trace, const FrameSet& wanted) {
  Table<JitFunctionIndex, std::vector<FrameIndex>> frames(trace.jit_functions.size());
  for (const FrameIndex index : wanted.indexes()) {
    const Frame& frame = trace.frames[index];
    if (wanted[index] && frame.type() == Frame::Type::kJit)
      frames[frame.jit_function()].push_back(index);
  }
  HashMap<StringIndex, std::vector<JitFunctionIndex>> by_url;
  HashSet<StringIndex> mapped_urls;
  for (const JitFunctionIndex index : frames.indexes()) {
    const JitFunction& function = trace.jit_functions[index];
    if (frames[index].empty() || function.kind != CodeKind::kJavaScript || function.line == 0)
      continue;
    if (trace.symbols.originals.contains(index)) {
      mapped_urls.insert(function.url);
    } else {
      by_url[function.url].push_back(index);
    }
  }
  std::map<std::string_view, StringIndex> urls;
  for (const auto& [url, functions] : by_url) urls.emplace(trace.strings[url], url);
  std::vector<ScriptSearch> searches;
  for (const auto& [text, url] : urls) {
    if (WantedScript(text).plain_paths.empty()) continue;
    ScriptSearch& search = searches.emplace_back(text);
    if (mapped_urls.contains(url)) search.set_was_mapped();
    for (const JitFunctionIndex function : by_url[url])
      search.Add(function, std::move(frames[function]), trace);
  }
  return searches;
}

}  // namespace

void ApplySourceMaps(Trace& trace, const FrameSet& wanted, const SymbolSources& sources,
                     Progress& progress, std::vector<SymbolFault>& faults) {
  std::vector<ScriptSearch> searches = GroupByScript(trace, wanted);
  std::vector<WantedFile> files;
  for (const ScriptSearch& search : searches) {
    for (WantedFile& file : search.WantedFiles()) files.push_back(std::move(file));
  }
  for (const std::shared_ptr<SymbolSource>& source : sources) source->Prepare(files);

  progress.BeginStage("Reading source maps", searches.size());
  ConcurrentFor(searches.size(), SearchThreadsFor(sources), [&](size_t index) {
    searches[index].Run(sources);
    progress.Advance(1);
  });
  for (const ScriptSearch& search : searches) search.Store(trace, faults);
}

MappedSources FindMappedSources(const Trace& trace, StringIndex script_url,
                                const SymbolSources& sources) {
  if (WantedScript(trace.strings[script_url]).plain_paths.empty()) return {};
  ScriptSearch search(trace.strings[script_url]);
  for (const auto& [function, original] : trace.symbols.originals) {
    if (trace.jit_functions[function].url == script_url) search.Add(function, {}, trace);
  }
  const std::vector<WantedFile> files = search.WantedFiles();
  for (const std::shared_ptr<SymbolSource>& source : sources) source->Prepare(files);
  search.Run(sources);
  return search.TakeSources();
}

}  // namespace tracelode
