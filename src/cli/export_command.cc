#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "analysis/transform/extract.h"
#include "base/archive/gzip_output.h"
#include "base/error.h"
#include "base/io/folders.h"
#include "base/io/progress.h"
#include "base/os/parallel.h"
#include "base/text/terminal_text.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "cli/command.h"
#include "cli/exported_runs.h"
#include "cli/problem_line.h"
#include "cli/trace_arguments.h"
#include "export/export_format.h"
#include "formats/file_format.h"
#include "formats/tlode/tlode_reader.h"
#include "loading/run_folder.h"
#include "tables/jsonl.h"

namespace tracelode::cli {
namespace {

constexpr const char* kExportExamples =
    R"(  tracelode export trace.etl --format folded -o stacks.txt
  tracelode export trace.etl --format firefox --process node -o profile.json.gz
  tracelode export trace.tlode --format svg --metric heap-live -o heap.svg
  tracelode export page.tlode --format html --process renderer -o page.html
  tracelode export trace.etl --format folded --metric wait --process node -o -
  tracelode export out/firefox --format jsonl -o tables/
  tracelode export trace.etl --format tlode --symbols mozilla -o named.tlode
  tracelode export trace.etl --format tlode --scrub --process node -o bug.tlode)";

std::string DescribeMisfit(const ExportFormat& format, const Metric& metric) {
  return fmt::format(
      "{} holds only what takes time, so not {}; firefox, pprof, speedscope, svg and html hold "
      "every metric",
      format.name, metric.name);
}

class ExportCommand : public Command {
 public:
  CommandSyntax Syntax() override {
    constexpr size_t kHelpWidth = 52;
    const std::string format_help =
        fmt::format("Required; one of {}", fmt::join(ExportFormatNames(), ", "));
    std::vector<Option> options = {
        WithChoices({"--format", "F",
                     fmt::format("{}", fmt::join(Wrap(format_help, kHelpWidth), "\n")), &format_},
                    ExportFormatNames()),
        {"-o,--output", "FILE",
         "Required: the file to write, or - for standard output;\n"
         "for jsonl also a FOLDER/, with a file per table",
         &output_},
        {"--lines", "", "Count by source line, not by function", &lines_},
        {"--scrub", "", "Remove private data, for a public bug report", &extract_.scrub},
        {"--keep-marker", "GLOB", "Marker names that --scrub keeps; may repeat",
         &extract_.kept_markers},
    };
    arguments_.AddOptionsTo(options);
    return {"export", "Save a trace with its symbols, or convert it", kExportExamples, options};
  }

  void Run(const Console& console) override {
    const ExportFormat& format = ChosenFormat(console);
    const Metric metric = arguments_.ChosenMetric();
    if (format.needs_times && metric.list_events == nullptr)
      throw UsageError(DescribeMisfit(format, metric));
    const bool holds_trace = format.write_trace != nullptr;
    const bool replaces_input = OutputIsInput();
    if (replaces_input && !(holds_trace && IsTlodeFile(*output_))) RefuseToReplaceInput();

    if (format.is_tables) return ExportTables(format, console);
    if (holds_trace) arguments_.SkipDominatorStacks();

    LoadedTrace selected = arguments_.Load(
        console, format.has_markers ? StackOwners::kAllEvents : StackOwners::kWeighedEvents);
    const bool takes_part =
        extract_.scrub || (holds_trace && selected.selection().request().Narrows());
    // Adding symbols to a file in place is fine, but losing a part of it is not.
    if (replaces_input &&
        (takes_part || arguments_.is_compact() || !tlode::WasReadWhole(selected.trace())))
      RefuseToReplaceInput();
    if (takes_part) DropUnselected(selected, console);

    std::vector<std::string> notes;

    const Trace& trace = selected.trace();
    if (holds_trace) {
      WriteTo(console, format, [&](Output& out) { format.write_trace(trace, out); });
    } else {
      Metric own = arguments_.ChosenMetric(trace);
      const bool fits = !format.needs_times || own.list_events != nullptr;
      if (!fits) {
        if (arguments_.chooses_metric() ||
            (trace.markers.rows.empty() && trace.counters.counters.empty()))
          throw UsageError(DescribeMisfit(format, own));
        notes.push_back("Only markers and counters were written: " + DescribeMisfit(format, own) +
                        ".");
        own = metric;
      }
      const Profile profile = BuildProfile(trace, own, selected.selection());
      const Functions functions(
          trace, lines_ && !format.has_lines ? Grouping::kByLine : Grouping::kByFunction);
      if (fits) notes.insert(notes.end(), profile.notes.begin(), profile.notes.end());
      WriteTo(console, format, [&](Output& out) {
        const std::optional<std::string> warning = ExportProfile(
            format, {trace, selected.selection(), profile, functions, &arguments_.RulesOrDefault()},
            out);
        if (warning) notes.push_back(*warning);
      });
    }
    for (const std::string& note : notes) console.Tell(note);
    MentionProblems(trace.problems, console);
  }

 private:
  void DropUnselected(LoadedTrace& loaded, const Console& console) const {
    for (const std::string& note : loaded.DropUnselected(extract_)) console.Tell(note);
  }

  void ExportTables(const ExportFormat& format, const Console& console) {
    const std::string& first = arguments_.paths().front();
    const bool has_runs = arguments_.paths().size() == 1 && IsFolder(first);
    // A run without paths stands for the traces on the command line.
    const std::vector<RunFiles> runs =
        has_runs ? RunsAt(first) : std::vector<RunFiles>{{"the trace"}};
    if (output_->ends_with('/') || IsFolder(*output_)) return ExportToFolder(runs, console);
    WriteTo(console, format, [&](Output& out) {
      for (const RunFiles& run : runs) {
        ExportRun(run, console, [&](const TableSource& source, const std::string& id) {
          WriteJsonl(source, id, out);
        });
      }
    });
  }

  void ExportToFolder(std::vector<RunFiles> runs, const Console& console) {
    const ExportedRuns exported(*output_, Syntax().options);
    const size_t skipped =
        std::erase_if(runs, [&](const RunFiles& run) { return exported.Has(run); });
    if (skipped > 0) {
      console.Tell(fmt::format("skipped {} that {} already holds; to export all again, remove {}",
                               FormatCountOf(skipped, "run"), *output_,
                               CanonicalPath(exported.notes_folder())));
    }
    const bool is_private = IsPrivate();
    const auto write = [&](const RunFiles& run, const Console& own_console) {
      ExportRun(run, own_console, [&](const TableSource& source, const std::string& id) {
        exported.Add(run, id, [&] { WriteJsonlFolder(source, id, *output_, is_private); });
      });
    };
    if (runs.size() == 1) return write(runs.front(), console);

    arguments_.Rules();  // They are read on first use.
    Progress progress(console.messages);
    progress.BeginStage("Exporting runs", runs.size());
    std::mutex console_mutex;
    ParallelFor(runs.size(), [&](size_t index) {
      StringOutput messages;
      write(runs[index], {messages, messages});
      const std::lock_guard lock(console_mutex);
      if (!messages.text().empty()) progress.Erase();
      console.messages.Write(messages.text());
      console.messages.Flush();
      progress.Advance(1);
    });
  }

  void ExportRun(
      const RunFiles& run, const Console& console,
      const std::function<void(const TableSource&, const std::string& id)>& write) const {
    std::string id;
    const auto identify = [&](const Trace& trace) { id = TraceIdOf(trace); };
    LoadedTrace selected =
        run.paths.empty() ? arguments_.Load(console, StackOwners::kAllEvents, identify)
                          : arguments_.LoadRun(run, console, StackOwners::kAllEvents, identify);
    if (extract_.scrub) DropUnselected(selected, console);
    write(TableSource(selected.trace(), selected.selection()), id);
    MentionProblems(selected.trace().problems, console, run.name);
  }

  const ExportFormat& ChosenFormat(const Console& console) const {
    if (!format_) {
      throw UsageError(fmt::format("--format is required; choose from {}",
                                   fmt::join(ExportFormatNames(), ", ")));
    }
    const ExportFormat& format = FindExportFormat(*format_);
    if (!output_ || output_->empty()) {
      throw UsageError("-o is required: a file, or - for standard output");
    }
    if (format.is_binary && *output_ == "-" && console.out.terminal_width()) {
      throw UsageError(
          fmt::format("{} is not text; name a file with -o, or use a pipe", format.name));
    }
    if (!extract_.kept_markers.empty() && !extract_.scrub)
      throw UsageError("--keep-marker goes with --scrub");
    return format;
  }

  void WriteTo(const Console& console, const ExportFormat& format,
               const std::function<void(Output&)>& write) const {
    if (*output_ == "-") {
      write(console.out);
      return console.out.Flush();
    }
    FileOutput file(*output_, IsPrivate());
    if ((format.is_browser_json || format.is_tables) && AsciiLower(*output_).ends_with(".gz")) {
      GzipOutput gzip(file);
      write(gzip);
      gzip.Finish();
    } else {
      write(file);
    }
    file.Commit();
  }

  bool IsPrivate() const { return !extract_.scrub && HasPrivateRun(arguments_.paths()); }

  bool OutputIsInput() const {
    const auto is_output = [&](const std::string& path) { return IsSameFile(path, *output_); };
    for (const std::string& path : arguments_.paths()) {
      if (!IsFolder(path) && is_output(path)) return true;
      if (!IsFolder(path) || !IsRegularFile(*output_)) continue;
      for (const RunFiles& run : RunsAt(path)) {
        if (std::any_of(run.paths.begin(), run.paths.end(), is_output)) return true;
      }
    }
    return false;
  }

  [[noreturn]] void RefuseToReplaceInput() const {
    throw UsageError(fmt::format("-o names {}, which is being read and would lose data", *output_));
  }

  TraceArguments arguments_;
  std::optional<std::string> format_;
  std::optional<std::string> output_;
  bool lines_ = false;
  ExtractOptions extract_;
};

}  // namespace

std::unique_ptr<Command> MakeExportCommand() {
  return std::make_unique<ExportCommand>();
}

}  // namespace tracelode::cli
