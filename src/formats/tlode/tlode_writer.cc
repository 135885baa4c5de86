#include "formats/tlode/tlode_writer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/containers/map_chain.h"
#include "formats/tlode/cell_coding.h"
#include "formats/tlode/chunks.h"
#include "formats/tlode/table_writer.h"
#include "trace/model/table_passes.h"

namespace tracelode::tlode {
namespace {

// For the tables whose rows keep their numbers.
template <typename Tag>
Ref SameRow(Index<Tag> index) {
  return index.valid() ? index.value() + Ref{1} : 0;
}

std::vector<FileRow> FileRows(const Recording& recording) {
  std::vector<FileRow> rows;
  for (const SourceFile& file :
       recording.original_format.empty() ? recording.files : recording.original_files) {
    rows.push_back({file.name, file.size});
  }
  return rows;
}

RecordingRow RowOf(const Recording& recording) {
  const WallTime start = recording.start.value_or(WallTime());
  return {recording.original_format.empty() ? recording.format : recording.original_format,
          recording.system,
          recording.host,
          recording.cpu_count,
          recording.start.has_value(),
          start.unix_seconds,
          start.nanoseconds,
          recording.duration,
          recording.records,
          static_cast<uint64_t>(recording.command_end.kind),
          recording.command_end.code,
          recording.is_excerpt};
}

std::vector<EventTypeRow> EventTypeRows(const Recording& recording) {
  std::vector<EventTypeRow> rows;
  for (const EventProvider& provider : recording.providers) {
    for (const EventCount& event : provider.events) {
      rows.push_back(
          {provider.id, provider.name, event.id ? *event.id + 1U : 0, event.opcode, event.count});
    }
  }
  return rows;
}

std::vector<ProblemRow> ProblemRows(const ProblemList& problems) {
  std::vector<ProblemRow> rows;
  for (const Problem& problem : problems) {
    if (problem.is_local) continue;
    rows.push_back({problem.kind, problem.count, problem.cause, problem.remedy, problem.places,
                    problem.has_more_places});
  }
  return rows;
}

}  // namespace

// Writes each text, stack and name just before its first use, so that any start of the file is a
// start of the trace.
class Writer::Content {
 public:
  Content(const Trace& trace, Output& out, DeflateEffort effort)
      : trace_(trace), tables_(out, effort), stacks_(trace, trace.stacks) {}

  void Append(const LateChanges& changes) {
    UpdateOverview();
    AddModules();
    for (const StackCorrection& correction : changes.stacks) CpuStacks().used.Add(correction.stack);
    AddFrames();
    AddSymbols();
    AddSources();
    schema::ForEachTable([&](auto table) { AddRows(table); });
    AddLateChanges(changes);
    for (const JitFunctionIndex function : trace_.jit_functions.indexes()) RefOf(function);
    tables_.Flush();
  }

  FrameSet Frames() const {
    FrameSet written(frames_.size());
    for (const FrameIndex frame : frames_.indexes()) written[frame] = frames_[frame] != 0;
    return written;
  }

  void BeginCpuStacks(const StackTree& stacks) { cpu_stacks_.emplace(trace_, stacks); }
  template <typename Description>
  void ForgetRows() {
    written_.Of<Description>().count = 0;
  }

 private:
  // How much of one of the schema's tables is in the file.
  template <typename Description>
  struct Written {
    size_t count = 0;                             // Of the rows that are still in the trace.
    std::vector<typename Description::Row> rows;  // Only of lifetimes, to see which have changed.
  };

  // What has been written of one tree.
  struct WrittenStacks {
    WrittenStacks(const Trace& trace, const StackTree& stacks)
        : tree(stacks), used(trace, stacks) {}

    const StackTree& tree;
    UsedFrames used;
    Table<StackIndex, uint32_t> refs;
  };

  // For a CellEncoder: the references to what has been written.
  struct References {
    const Content& content;
    const WrittenStacks& stacks;
    Ref first_field;

    template <typename Tag>
    Ref RefOf(Index<Tag> index) const {
      return SameRow(index);
    }
    Ref RefOf(StringIndex text) const { return content.texts_.GetOrDefault(text); }
    Ref RefOf(StackIndex stack) const { return stacks.refs.GetOrDefault(stack); }
    Ref RefOf(FieldRange /*fields*/) const { return first_field; }
  };

  void UpdateOverview() {
    tables_.Update({RowOf(trace_.recording)}, recording_);
    if (const std::optional<uint64_t>& origin = trace_.recording.clock_origin) {
      tables_.Update({ClockRow{*origin}}, clock_);
    }
    tables_.Update(FileRows(trace_.recording), files_);
    tables_.Update(EventTypeRows(trace_.recording), event_types_);
    std::vector<ProblemRow> problems = ProblemRows(trace_.problems);
    // An empty row takes the place of a problem that has gone.
    problems.resize(std::max(problems.size(), problems_.size()));
    tables_.Update(std::move(problems), problems_);
  }

  void AddModules() {
    for (; module_count_ < trace_.modules.size(); ++module_count_) {
      const Module& module = trace_.modules[ModuleIndex(module_count_)];
      tables_.Add(ModuleRow{RefOf(module.path), module.size, module.link_time, module.checksum,
                            RefOf(module.debug_file), RefOf(module.debug_id),
                            RefOf(module.build_id), module.is_kernel});
    }
  }

  // In the trace's order, by which reports break ties.
  void AddFrames() {
    schema::ForEachTable([&]<typename Description>(Description /*table*/) {
      UsedFrames& used = StacksOf<Description>().used;
      const auto add_stacks = [&](const auto& row) {
        schema::ForEachCell<Description, StackIndex>(row,
                                                     [&](StackIndex stack) { used.Add(stack); });
      };
      schema::ForEachRow<Description>(trace_, add_stacks, written_.Of<Description>().count);
    });
    AddFrames(stacks_.used.frames());
    if (cpu_stacks_) AddFrames(cpu_stacks_->used.frames());
  }

  void AddFrames(const FrameSet& used) {
    for (const FrameIndex index : used.indexes()) {
      if (!used[index] || frames_.GrowTo(index) != 0) continue;
      const Frame& frame = trace_.frames[index];
      FrameRow row = {static_cast<uint64_t>(frame.type()), 0, frame.position(),
                      static_cast<uint64_t>(frame.tier()), frame.is_return_address()};
      if (frame.type() == Frame::Type::kNative) row.owner = SameRow(frame.module());
      if (frame.type() == Frame::Type::kJit) {
        row.owner = RefOf(frame.jit_function());
        row.code = RefOf(frame.code());
        row.code_offset = frame.code_offset();
      }
      frames_[index] = tables_.Add(row);
    }
  }

  void AddSymbols() {
    const Symbols& symbols = trace_.symbols;
    for (const FrameIndex frame : symbols.of_frame.indexes()) {
      const PlaceIndex place = symbols.of_frame[frame];
      if (frames_.GetOrDefault(frame) == 0) continue;
      if (std::exchange(frame_places_.GrowTo(frame), place) == place) continue;
      tables_.Add(FrameNameRow{frames_[frame], RefOf(place)});
    }
    for (const ModuleIndex module : symbols.of_module.indexes()) {
      const ModuleSymbols& found = symbols.of_module[module];
      if (std::exchange(module_symbols_.GrowTo(module), found) == found) continue;
      tables_.Add(ModuleSymbolsRow{SameRow(module), static_cast<uint64_t>(found.detail),
                                   RefOf(found.source)});
    }
    const std::map<JitFunctionIndex, JitFunction> in_order(symbols.originals.begin(),
                                                           symbols.originals.end());
    for (const auto& [function, original] : in_order) {
      if (std::exchange(originals_.GrowTo(function), original) == original) continue;
      tables_.Add(OriginalRow{RefOf(function), RefOf(original.name), RefOf(original.url),
                              original.line, original.column});
    }
    for (const auto& [frame, line] : std::map<FrameIndex, uint32_t>(symbols.original_lines.begin(),
                                                                    symbols.original_lines.end())) {
      if (frames_.GetOrDefault(frame) == 0) continue;
      if (std::exchange(original_lines_.GrowTo(frame), line) != line)
        tables_.Add(OriginalLineRow{frames_[frame], line});
    }
  }

  void AddSources() {
    const ProgramText& text = trace_.program_text;
    for (const auto& [function, script] :
         std::map<JitFunctionIndex, KeptScript>(text.scripts.begin(), text.scripts.end())) {
      if (std::exchange(script_texts_.GrowTo(function), script.text) == script.text) continue;
      tables_.Add(
          ScriptRow{RefOf(function), RefOf(script.url), RefOf(script.text), script.first_line});
    }
    for (const auto& [source, checksum] :
         std::map<SourceKey, StringIndex>(text.checksums.begin(), text.checksums.end())) {
      if (checksums_.insert(source).second)
        tables_.Add(ChecksumRow{SameRow(source.first), RefOf(source.second), RefOf(checksum)});
    }
  }

  template <typename Description>
  void AddRows(Description /*table*/) {
    Written<Description>& written = written_.Of<Description>();
    const size_t size = Description::In(trace_).size();
    if constexpr (Description::kInfo.rows == schema::Rows::kLifetimes) {
      for (size_t number = 0; number < size; ++number) {
        const typename Description::Row row = schema::RowAt<Description>(trace_, number);
        if (number < written.rows.size() && row == written.rows[number]) continue;
        written.rows.resize(std::max(written.rows.size(), number + 1));
        written.rows[number] = row;
        tables_.ContinueAt<Description>(number);
        AddRow<Description>(row);
      }
    } else {
      schema::ForEachRow<Description>(
          trace_, [&](const auto& row) { AddRow<Description>(row); }, written.count);
      written.count = size;
    }
  }

  // What the row refers to is written first, since no chunk may end in the middle of a row.
  template <typename Description>
  void AddRow(const typename Description::Row& row) {
    WrittenStacks& stacks = StacksOf<Description>();
    const References references = {*this, stacks, last_field_ + 1};
    schema::ForEachCell<Description, StringIndex>(row, [&](StringIndex text) { RefOf(text); });
    schema::ForEachCell<Description, StackIndex>(row,
                                                 [&](StackIndex stack) { RefIn(stacks, stack); });
    schema::ForEachCell<Description, FieldRange>(row, [&](FieldRange fields) {
      for (const MarkerField& field :
           std::span(trace_.markers.fields).subspan(fields.first, fields.count))
        last_field_ = tables_.Add(FieldRowOf(field));
    });
    constexpr bool kHasGraph = std::is_same_v<Description, schema::GraphSnapshots>;
    if constexpr (kHasGraph) AddGraphRows(*row.graph, tables_);
    tables_.AddWith<Description>([&](ColumnWriter& columns) {
      Description::Columns(row, CellEncoder<References>(columns, references));
    });
    if constexpr (kHasGraph) tables_.Flush();
  }

  void AddLateChanges(const LateChanges& changes) {
    for (const auto& [table, event, stack] : changes.stacks) {
      const Ref stack_ref = RefIn(CpuStacks(), stack);
      if (table == StackCorrection::Of::kStackEvent) {
        tables_.Add(StackEventCorrectionRow{event + 1, stack_ref});
      } else {
        tables_.Add(CorrectionRow{table == StackCorrection::Of::kWait, event + 1, stack_ref});
      }
    }
    for (const LateFree& late : changes.frees) tables_.Add(FreeRow{late.time, late.block + 1});
    for (const LatePool& late : changes.pools)
      tables_.Add(PoolRow{late.block + 1, SameRow(late.heap)});
  }

  FieldRow FieldRowOf(const MarkerField& field) {
    const Ref key = RefOf(field.key);
    if (const auto* text = std::get_if<StringIndex>(&field.value))
      return {key, kTextField, RefOf(*text)};
    if (const auto* number = std::get_if<int64_t>(&field.value))
      return {key, kSignedField, std::bit_cast<uint64_t>(*number)};
    if (const auto* number = std::get_if<uint64_t>(&field.value))
      return {key, kUnsignedField, *number};
    if (const auto* number = std::get_if<double>(&field.value))
      return {key, kRealField, std::bit_cast<uint64_t>(*number)};
    return {key, kTruthField, std::get<bool>(field.value)};
  }

  Ref RefOf(StringIndex text) {
    if (!text.valid()) return 0;
    uint32_t& ref = texts_.GrowTo(text);
    if (ref == 0) ref = tables_.Add(TextRow{std::string(trace_.strings[text])});
    return ref;
  }

  Ref RefOf(JitFunctionIndex index) {
    if (!index.valid()) return 0;
    uint32_t& ref = jit_functions_.GrowTo(index);
    const JitFunction& function = trace_.jit_functions[index];
    if (ref == 0) {
      ref = tables_.Add(JitFunctionRow{RefOf(function.name), RefOf(function.url), function.line,
                                       function.column, static_cast<uint64_t>(function.kind)});
    }
    return ref;
  }

  Ref RefOf(CodePieceIndex index) {
    if (!index.valid()) return 0;
    uint32_t& ref = code_.GrowTo(index);
    if (ref != 0) return ref;
    const CodePiece& code = trace_.program_text.code[index];
    ref =
        tables_.Add(CodePieceRow{RefOf(code.function), static_cast<uint64_t>(code.tier),
                                 static_cast<uint64_t>(code.processor), code.address, code.bytes});
    for (const CodePiece::Line& row : code.lines)
      tables_.Add(CodeLineRow{ref, row.offset, row.line, RefOf(row.inlined)});
    return ref;
  }

  Ref RefOf(PlaceIndex innermost) {
    const PlaceTable& places = trace_.symbols.places;
    return MapChain(
        innermost, places_, [&](PlaceIndex index) { return places[index].inlined_at; },
        [&](PlaceIndex index, uint32_t inlined_at) {
          const SourcePlace& place = places[index];
          return tables_.Add(PlaceRow{RefOf(place.function), RefOf(place.file), place.line,
                                      inlined_at, place.start, RefOf(place.definition),
                                      place.is_folded});
        });
  }

  template <typename Description>
  WrittenStacks& StacksOf() {
    return Description::kInfo.rows == schema::Rows::kCpuEvents ? CpuStacks() : stacks_;
  }
  WrittenStacks& CpuStacks() { return cpu_stacks_ ? *cpu_stacks_ : stacks_; }

  Ref RefIn(WrittenStacks& stacks, StackIndex stack) {
    return MapChain(
        stack, stacks.refs, [&](StackIndex node) { return stacks.tree.parent(node); },
        [&](StackIndex node, uint32_t parent) {
          return tables_.Add(StackRow{parent, frames_[stacks.tree.last(node)]});
        });
  }

  const Trace& trace_;
  TableWriter tables_;
  WrittenStacks stacks_;
  std::optional<WrittenStacks> cpu_stacks_;

  schema::PerTable<Written> written_;
  size_t module_count_ = 0;
  Ref last_field_ = 0;

  // The references of the rows that are written when first used.
  Table<StringIndex, uint32_t> texts_;
  Table<JitFunctionIndex, uint32_t> jit_functions_;
  Table<CodePieceIndex, uint32_t> code_;
  Table<FrameIndex, uint32_t> frames_;
  Table<PlaceIndex, uint32_t> places_;

  // What the file says about the things that can change.
  std::vector<RecordingRow> recording_;
  std::vector<ClockRow> clock_;
  std::vector<FileRow> files_;
  std::vector<EventTypeRow> event_types_;
  std::vector<ProblemRow> problems_;
  Table<FrameIndex, PlaceIndex> frame_places_;
  Table<ModuleIndex, ModuleSymbols> module_symbols_;
  Table<JitFunctionIndex, JitFunction> originals_;
  Table<FrameIndex, uint32_t> original_lines_;
  Table<JitFunctionIndex, StringIndex> script_texts_;
  HashSet<SourceKey> checksums_;
};

Writer::Writer(Output& out, DeflateEffort effort) : out_(out), effort_(effort) {
  WriteFileHeader(out_);
}

Writer::~Writer() = default;

void Writer::Append(const Trace& trace, const LateChanges& changes) {
  if (!content_) {
    content_ = std::make_unique<Content>(trace, out_, effort_);
    if (cpu_stacks_ != nullptr) content_->BeginCpuStacks(*cpu_stacks_);
  }
  content_->Append(changes);
  out_.Flush();
}

void Writer::ReleaseEvents(Trace& trace, bool keeps_cpu_events) {
  schema::ForEachTable([&]<typename Description>(Description /*table*/) {
    if constexpr (Description::kInfo.holds_events()) {
      if (keeps_cpu_events && Description::kInfo.rows != schema::Rows::kMemoryEvents) return;
      auto& table = Description::In(trace);
      if constexpr (requires { table.clear(); }) {
        table.clear();
      } else {
        table = {};
      }
      if (content_) content_->ForgetRows<Description>();
    }
  });
  if (trace.markers.rows.empty()) trace.markers.fields.clear();
}

void Writer::BeginCpuStacks(const StackTree& stacks) {
  cpu_stacks_ = &stacks;
  if (content_) content_->BeginCpuStacks(stacks);
}

FrameSet Writer::WrittenFrames() const {
  return content_ ? content_->Frames() : FrameSet();
}

void Writer::Finish() {
  WriteChunk({std::string(kEndKind)}, out_);
  out_.Flush();
}

void WriteTlode(const Trace& trace, Output& out) {
  Writer writer(out);
  writer.Append(trace);
  writer.Finish();
}

}  // namespace tracelode::tlode
