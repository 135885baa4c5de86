// Goes over every table of the schema, so that a new one is tested by being listed there.

#include <fmt/format.h>

#include <map>

#include "analysis/select/selected_frames.h"
#include "analysis/transform/extract.h"
#include "analysis/transform/runs.h"
#include "formats/tlode/tlode_reader.h"
#include "formats/tlode/tlode_writer.h"
#include "support/harness.h"
#include "tables/trace_tables.h"
#include "trace/model/table_passes.h"

namespace tracelode::test {
namespace {

constexpr TimeNs kFilledDuration = 1000;

// Gives each cell a value that no other has, and that is not its default.
class CellFiller {
 public:
  explicit CellFiller(Trace& trace) : trace_(trace) {}

  void operator()(schema::Time /*role*/, TimeNs& time) { time = ++serial_; }
  void operator()(schema::End /*role*/, TimeNs& time) { time = ++serial_; }
  void operator()(schema::Lifetime /*role*/, TimeRange& time) {
    time = {1, kFilledDuration - ++serial_};
  }
  template <typename Tag>
  void operator()(schema::Reference /*role*/, Index<Tag>& index) {
    using Target = schema::TableOf<Index<Tag>>;
    index = Index<Tag>(Target::In(trace_).size() - 1);
  }
  void operator()(schema::Reference /*role*/, ModuleIndex& module) { module = NewModule(); }
  void operator()(schema::Reference /*role*/, StackIndex& stack) {
    stack = trace_.stacks.Extend(
        {}, trace_.frames.Intern(Frame::Native(NewModule(), ++serial_, false)));
  }
  void operator()(schema::Text role, StringIndex& text) {
    const char* word = role.privacy == schema::Privacy::kOrdinary ? "plain" : "secret";
    text = trace_.strings.Intern(fmt::format("{}{}", word, ++serial_));
  }
  template <typename Integer>
  void operator()(schema::Number /*role*/, Integer& number) {
    number = static_cast<Integer>(++serial_);
  }
  template <typename Enum>
  void operator()(schema::Choice<Enum> role, Enum& value) {
    value = role.last;
  }
  void operator()(schema::Flags /*role*/, SampleFlags& flags) { flags = {false, true, true}; }
  void operator()(schema::Flags /*role*/, WaitFlags& flags) { flags = {true, true, false}; }
  void operator()(schema::Addresses /*role*/, AddressRange& addresses) {
    addresses = AddressRange::OfSize(++serial_, 4096);
  }
  void operator()(schema::Fields /*role*/, FieldRange& fields) {
    fields = {static_cast<uint32_t>(trace_.markers.fields.size()), 1};
    trace_.markers.fields.push_back({trace_.strings.Intern("secret key"), ++serial_});
  }
  void operator()(schema::Graph /*role*/, std::shared_ptr<const HeapGraph>& shared) {
    HeapGraph graph = {.type = {ObjectType::kString},
                       .name = {1},
                       .id = {1},
                       .self_bytes = {static_cast<uint64_t>(++serial_)},
                       .is_detached = {0},
                       .place = {0},
                       .first_edge = {0, 0},
                       .places = {{}}};
    graph.names.Add("");
    graph.names.Add("secret string");
    shared = std::make_shared<const HeapGraph>(std::move(graph));
  }

 private:
  ModuleIndex NewModule() { return trace_.modules.Intern({.path = trace_.strings.Intern("lib")}); }

  Trace& trace_;
  int64_t serial_ = 10;
};

// One row in each table.
Trace FilledTrace() {
  Trace trace;
  trace.recording = {.format = "test", .duration = kFilledDuration};
  CellFiller filler(trace);
  schema::ForEachTable([&]<typename Description>(Description /*table*/) {
    typename Description::Row row;
    Description::Columns(row, filler);
    // A heap's blocks are no pools of itself, and no metric would count them.
    if constexpr (std::is_same_v<Description, schema::AllocationSites>) row.pool_of = {};
    schema::AddRow<Description>(trace, row);
  });
  return trace;
}

// Writes a row with all that it refers to, and without the indexes, which a copy may change.
struct CellPrinter {
  const Trace& trace;
  TimeNs origin = 0;
  bool omits_private = false;
  std::string text;

  void Put(const auto& value) { text += fmt::format("{} ", value); }

  void operator()(schema::Time /*role*/, TimeNs time) { Put(time - origin); }
  void operator()(schema::End /*role*/, TimeNs time) { Put(time - origin); }
  void operator()(schema::Lifetime /*role*/, TimeRange time) {
    Put(time.begin - origin);
    Put(time.end - origin);
  }
  template <typename Tag>
  void operator()(schema::Reference /*role*/, Index<Tag> index) {
    using Target = schema::TableOf<Index<Tag>>;
    if (!index.valid()) return Put("none");
    Target::Columns(Target::In(trace)[index], *this);
  }
  void operator()(schema::Reference /*role*/, ModuleIndex module) { Put(trace.ModuleName(module)); }
  void operator()(schema::Reference /*role*/, StackIndex stack) {
    Put(stack.valid() ? trace.frames[trace.stacks.last(stack)].position() : 0);
  }
  void operator()(schema::Text role, StringIndex value) {
    // A marker's provider goes with its name.
    const bool is_private = role.privacy != schema::Privacy::kOrdinary || role.name == "provider";
    if (!omits_private || !is_private) Put(trace.strings[value]);
  }
  void operator()(schema::Number /*role*/, auto number) { Put(number); }
  template <typename Enum>
  void operator()(schema::Choice<Enum> /*role*/, Enum value) {
    Put(static_cast<int>(value));
  }
  void operator()(schema::Flags /*role*/, SampleFlags flags) {
    Put(flags.is_idle + 2 * flags.has_stack + 4 * flags.is_inferred);
  }
  void operator()(schema::Flags /*role*/, WaitFlags flags) {
    Put(flags.is_open + 2 * flags.woken_by_interrupt + 4 * flags.predates_recording);
  }
  void operator()(schema::Addresses /*role*/, AddressRange addresses) {
    Put(addresses.begin);
    Put(addresses.end);
  }
  void operator()(schema::Graph /*role*/, const std::shared_ptr<const HeapGraph>& graph) {
    Put(graph->TotalBytes());
    if (!omits_private) Put(graph->NameAt(0));
  }
  void operator()(schema::Fields /*role*/, FieldRange fields) {
    if (omits_private) return;
    for (const MarkerField& field : trace.markers.FieldsOf({.fields = fields})) {
      Put(trace.strings[field.key]);
      VisitValue(field, trace.strings, [&](auto value) { Put(value); });
    }
  }
};

using PrintedTables = std::map<std::string_view, Words>;

PrintedTables PrintTables(const Trace& trace, bool omits_private = false, TimeNs origin = 0) {
  PrintedTables tables;
  schema::ForEachTable([&]<typename Description>(Description /*table*/) {
    Words& rows = tables[Description::kInfo.name];
    schema::ForEachRow<Description>(trace, [&](const auto& row) {
      CellPrinter printer = {trace, origin, omits_private};
      Description::Columns(row, printer);
      rows.push_back(printer.text);
    });
  });
  return tables;
}

Trace ExtractAll(const Trace& trace, bool scrub) {
  Words notes;
  return Extract(trace, Selection(trace, {}), {.scrub = scrub}, notes);
}

TEST(Schema, SavingLosesNothing) {
  const Trace trace = FilledTrace();
  StringOutput file;
  tlode::WriteTlode(trace, file);
  const FileOf saved(file.text());
  Trace read;
  Progress progress;
  tlode::ReadTlode({"file", OpenSource(saved.path())}, read, progress);
  EXPECT_EQ(PrintTables(read), PrintTables(trace));
  EXPECT_TRUE(read.problems.empty());
}

TEST(Schema, ExtractingLosesNothing) {
  const Trace trace = FilledTrace();
  EXPECT_EQ(PrintTables(ExtractAll(trace, /*scrub=*/false)), PrintTables(trace));
}

TEST(Schema, ScrubbingLosesOnlyWhatIsPrivate) {
  const Trace trace = FilledTrace();
  const Trace scrubbed = ExtractAll(trace, /*scrub=*/true);
  EXPECT_EQ(PrintTables(scrubbed, /*omits_private=*/true),
            PrintTables(trace, /*omits_private=*/true));
  EXPECT_THAT(testing::PrintToString(PrintTables(trace)), testing::HasSubstr("secret"));
  EXPECT_THAT(testing::PrintToString(PrintTables(scrubbed)),
              testing::Not(testing::HasSubstr("secret")));
}

TEST(Schema, JoiningRunsShiftsEveryTime) {
  Trace joined;
  joined.recording = {.format = "test", .duration = 4999};
  AppendRun(FilledTrace(), joined);
  EXPECT_EQ(PrintTables(joined, /*omits_private=*/false, /*origin=*/5000),
            PrintTables(FilledTrace()));
}

TEST(Schema, EveryStackGetsNames) {
  const Trace trace = FilledTrace();
  const FrameSet frames = SelectedFrames(trace, Selection(trace, {}), StackOwners::kAllEvents);
  EXPECT_EQ(std::count(frames.begin(), frames.end(), true), trace.frames.size());
}

TEST(Schema, ARecorderLetsGoOfEveryEvent) {
  Trace trace = FilledTrace();
  StringOutput file;
  tlode::Writer writer(file);
  writer.Append(trace);
  writer.ReleaseEvents(trace);
  schema::ForEachTable([&]<typename Description>(Description /*table*/) {
    EXPECT_EQ(Description::In(trace).size(), Description::kInfo.holds_events() ? 0 : 1)
        << Description::kInfo.name;
  });
  EXPECT_TRUE(trace.markers.fields.empty());
}

TEST(Schema, TheManualHasEveryTable) {
  const std::string format = ReadFile(TRACELODE_SOURCE_DIR "/docs/internals/tlode.md");
  schema::ForEachTable([&]<typename Description>(Description /*table*/) {
    EXPECT_THAT(format, testing::HasSubstr(fmt::format("| `{}` |", Description::kInfo.chunk_kind)));
  });
  const std::string sql = ReadFile(TRACELODE_SOURCE_DIR "/docs/reference/sql.md");
  for (const TraceTable& table : AllTables())
    EXPECT_THAT(sql, testing::HasSubstr(fmt::format("| `{}` |", table.name)));
}

}  // namespace
}  // namespace tracelode::test
