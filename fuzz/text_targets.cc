#include <fmt/core.h>

#include <filesystem>

#include "analysis/transform/scrubber.h"
#include "base/error.h"
#include "base/json/json_value.h"
#include "base/text/glob.h"
#include "base/text/terminal_text.h"
#include "base/text/text.h"
#include "base/text/text_encoding.h"
#include "base/text/units.h"
#include "base/text/url.h"
#include "base/text/utf8.h"
#include "formats/load_trace.h"
#include "fuzz/parts.h"
#include "labels/label_file.h"
#include "record/linux/proc/proc_parsers.h"
#include "speedometer/caveats.h"
#include "speedometer/score_files.h"
#include "speedometer/summary_page.h"
#include "symbols/demangle.h"
#include "symbols/files/kernel_symbols.h"
#include "symbols/maps/source_map.h"
#include "symbols/search/symbol_path.h"
#include "symbols/search/wanted_file.h"
#include "trace/code/jit_name.h"
#include "viewer/trace_server.h"

namespace tracelode::fuzz {
namespace {

void ParseAsUserInput(std::string_view text) {
  Require(ParseDuration(text).value_or(0) >= 0, "a duration is not negative");
  Require(ParseByteCount(text).value_or(0) >= 0, "a size is not negative");
  Require(PercentDecode(PercentEncode(text)) == text, "percent-encoding can be undone");
  Require(MatchesGlob(text, "*"), "a star matches all");
  MatchesGlob(text.substr(0, text.size() / 2), text.substr(text.size() / 2));
  if (const std::optional<UrlParts> url = SplitUrl(text))
    Require(url->host().size() + url->user().size() <= url->authority.size(), "a URL's parts fit");
  // This only lists the places. Nothing is asked of any.
  Progress unseen;
  MakeSymbolPath({.locations = {"srv*" + std::string(text)}}, unseen);
}

void ParseAsName(const std::string& name) {
  for (const JitName& parts : {ParseJitName(name), ParseSpiderMonkeyFunction(name)}) {
    RequireUtf8(parts.function);
    RequireUtf8(parts.url);
  }
  Demangle(name);
  Undecorate(name, name.size() % 2 == 0);
  for (const std::string& path : WantedScript(name).plain_paths) {
    Require(("/" + path + "/").find("/../") == std::string::npos && !path.starts_with('/'),
            "a script's name leads to nothing outside the folder");
  }

  Trace trace;
  trace.strings.Intern(name);
  Scrubber scrubber(trace);
  for (const std::string& text :
       {scrubber.Text(name), scrubber.Location(name), scrubber.FileName(name)})
    RequireUtf8(text);

  const std::string shown = Printable(name);
  Require(DisplayWidth(Elide(shown, 20)) <= 20, "elided text fits");
  for (const std::string& line : Wrap(shown, 20)) RequireUtf8(line);
}

void ParseAsSystemText(std::string_view text) {
  record::ParseTaskStatus(text);
  record::FieldOfStatus(text, "NSpid");
  ParseKernelModules(text);
  record::ForEachMapping(text, [](const perf::MappingRecord&, std::string_view) {});
  DecodeBase64(text);
  AsColumns(text);
  RequireUtf8(AsText(AsUtf8(SourceOf("\xFF\xFE" + std::string(text)))->Read(0, UINT64_MAX)));
}

}  // namespace

bool RunLabels(std::string_view input) {
  try {
    const LabelRules rules = ReadLabelFiles({ScratchFile("labels.toml", input)});
    for (const char* function :
         {"mozilla::dom::Element_Binding::getAttribute(JSContext*)",
          "blink::(anonymous namespace)::v8_html_element::IdAttributeGet", ""})
      FindLabel(rules, function, CodeKind::kNative, Tier::kUnknown);
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool RunSmallTexts(std::string_view input) {
  ParseAsUserInput(input);
  ParseAsName(NarrowToUtf8(AsBytes(input)));
  ParseAsSystemText(input);
  return true;
}

// As in "tree?metric=wait&up=1".
bool RunViewerQuery(std::string_view input) {
  const std::string_view question = TakeUntil(input, '?');
  std::multimap<std::string, std::string> parameters;
  while (!input.empty()) {
    std::string_view value = TakeUntil(input, '&');
    const std::string_view key = TakeUntil(value, '=');
    parameters.emplace(key, value);
  }
  try {
    StringOutput out;
    JsonWriter json(out);
    json.BeginObject();
    const bool is_known =
        viewer::AnswersAbout(RichTrace())(question, viewer::Query(parameters), json);
    json.EndObject();
    json.Finish();
    Require(json::Value::accept(out.text()), "an answer is JSON");
    return is_known;
  } catch (const Error&) {
    return false;
  }
}

// A list of the manifest, and of the cycles of the browsers "old" and "new" in turn.
bool RunSpeedometerArchive(std::string_view input) {
  static const LabelRules kRules = ReadLabelFiles({std::string(kDefaultLabels)});
  const json::Value files = json::Parse(input);
  const auto text_of = [&](size_t number) {
    return json::Element(files, number).dump(-1, ' ', false, json::Value::error_handler_t::replace);
  };
  ScratchFile("archive/manifest.json", text_of(0));
  for (size_t number = 0; number < 4; ++number) {
    const std::string stem =
        fmt::format("archive/{}/cycle-000{}", number % 2 == 0 ? "old" : "new", number / 2 + 1);
    ScratchFile(stem + ".json", text_of(number + 1));
    ScratchFile(stem + ".tlode", "");
  }
  const auto load = [](const std::string&) {
    Progress unseen;
    return LoadTrace({TRACELODE_SOURCE_DIR "/tests/data/archive-version1/old/cycle-0001.tlode"},
                     unseen);
  };
  try {
    const speedometer::Results results =
        speedometer::ReadResults(speedometer::Archive::Open(ScratchFolder() + "/archive"), kRules,
                                 load, [](std::string_view) {});
    StringOutput scores;
    WriteScores(results, scores);
    Require(json::Value::accept(scores.text()), "the scores are JSON");
    StringOutput page;
    WriteSummaryPage(results, kRules, page);
    Require(page.text().find("<script") == std::string::npos, "the summary runs no script");
    for (const speedometer::BrowserResults& browser : results.browsers) {
      if (!browser.cycles.empty()) WritePerfherder(browser, page);
    }
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace tracelode::fuzz
