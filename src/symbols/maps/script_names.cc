#include "symbols/maps/script_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>

#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"
#include "base/url.h"
#include "symbols/maps/generated_function.h"

namespace tracelode {
namespace {

std::string ReadScriptText(const SymbolInput& input) {
  constexpr uint64_t kLargestText = uint64_t{1} << 30;
  const SharedSource source = Decompressed(input.source);
  if (source->size() > kLargestText) throw Error("is larger than 1 GiB");
  return std::string(AsText(source->Read(0, kLargestText)));
}

// What the comment at a script's end says: a relative URL, or the map itself as a data: URL.
std::string_view MapReference(std::string_view script) {
  constexpr std::string_view kComment = "//# sourceMappingURL=";
  const size_t start = script.rfind(kComment);
  if (start == std::string_view::npos) return "";
  script.remove_prefix(start + kComment.size());
  return Trim(TakeUntil(script, '\n'));
}

class ScriptSearch {
 public:
  explicit ScriptSearch(std::string_view url) : url_(url) {}

  void Add(JitFunctionIndex index, const Trace& trace) {
    const JitFunction& function = trace.jit_functions[index];
    indexes_.push_back(index);
    functions_.push_back({trace.strings[function.name], int64_t{function.line} - 1,
                          int64_t{std::max(function.column, 1U)} - 1});
  }

  std::vector<WantedFile> WantedFiles() const {
    return {WantedSourceMap(url_), WantedScript(url_)};
  }

  void Run(const SymbolSources& sources) {
    for (const std::shared_ptr<SymbolSource>& source : sources) {
      if (SearchIn(*source)) return;
    }
  }

  void Store(Trace& trace, std::vector<SymbolFault>& faults) const {
    faults.insert(faults.end(), faults_.begin(), faults_.end());
    for (size_t i = 0; map_ && i < functions_.size(); ++i) {
      const SourceMap::Segment* place = SegmentAt(*map_, functions_[i]);
      if (place == nullptr) continue;
      JitFunction original = trace.jit_functions[indexes_[i]];
      original.url = trace.strings.Intern(*place->source);
      original.line = place->source_line + 1;
      original.column = place->source_column + 1;
      const SourceMap::Segment* token = NameSegmentOf(*map_, functions_[i]);
      if (token != nullptr && token->name != nullptr)
        original.name = trace.strings.Intern(*token->name);
      trace.symbols.originals[indexes_[i]] = original;
    }
  }

 private:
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
    const std::string_view reference = MapReference(script_text);
    const WantedFile wanted = WantedSourceMap(url_);
    if (reference.starts_with("data:")) {
      const std::string json = DecodeBase64(reference.substr(reference.find(',') + 1));
      return FileSearch{wanted, judge, faults_}.Offer(
          {script.name, MemorySource({json.begin(), json.end()})});
    }
    if (source.Search({wanted, judge, faults_})) return true;
    const std::string elsewhere = fmt::format("{}/{}", url_.substr(0, url_.rfind('/')), reference);
    return !reference.empty() &&
           !reference.starts_with(fmt::format("{}.map", BaseName(script.name))) &&
           source.Search({WantedScript(elsewhere), judge, faults_});
  }

  std::optional<SymbolFault> Take(const SymbolInput& input, bool has_script) {
    std::set<int64_t> lines;
    for (const GeneratedFunction& function : functions_) lines.insert(function.line);
    auto map = std::make_unique<SourceMap>(ReadScriptText(input), lines);
    // A script that leads to its map vouches for the name.
    const bool is_for_other = !has_script && !map->file().empty() &&
                              BaseName(map->file()) != WantedScript(url_).plain_paths.back();
    if (is_for_other || !FitMap(functions_, *map)) return Mismatch(input);
    map_ = std::move(map);
    return std::nullopt;
  }

  std::optional<SymbolFault> Mismatch(const SymbolInput& input) const {
    return SymbolFault{&kSymbolMismatch,
                       fmt::format("{} does not fit the functions of {}", input.name, url_)};
  }

  std::string_view url_;
  std::vector<JitFunctionIndex> indexes_;
  std::vector<GeneratedFunction> functions_;
  std::unique_ptr<SourceMap> map_;
  std::vector<SymbolFault> faults_;
};

std::vector<ScriptSearch> GroupByScript(const Trace& trace, const FrameSet& wanted) {
  std::map<std::string_view, std::set<JitFunctionIndex>> by_url;
  for (const FrameIndex index : wanted.indexes()) {
    const Frame& frame = trace.frames[index];
    if (!wanted[index] || frame.type() != Frame::Type::kJit) continue;
    const JitFunction& function = trace.jit_functions[frame.jit_function()];
    if (function.kind == CodeKind::kJavaScript && function.line != 0 &&
        trace.symbols.originals.count(frame.jit_function()) == 0) {
      by_url[trace.strings[function.url]].insert(frame.jit_function());
    }
  }
  std::vector<ScriptSearch> searches;
  for (const auto& [url, functions] : by_url) {
    if (WantedScript(url).plain_paths.empty()) continue;
    ScriptSearch& search = searches.emplace_back(url);
    for (const JitFunctionIndex function : functions) search.Add(function, trace);
  }
  return searches;
}

}  // namespace

void ApplySourceMaps(Trace& trace, const FrameSet& wanted, const SymbolSources& sources,
                     Progress& progress, std::vector<SymbolFault>& faults) {
  if (sources.empty()) return;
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

}  // namespace tracelode
