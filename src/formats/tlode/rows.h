#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// The tables of a .tlode file that trace/model/schema.h does not describe. Files that exist depend
// on each kind and on the order of its columns: a column can only be added, and only at the end.
namespace tracelode::tlode {

// A row's number in its table, plus one. Zero refers to nothing.
using Ref = uint64_t;

enum SampleFlag : uint64_t { kIsIdle = 1, kHasStack = 2, kIsInferred = 4 };
enum WaitFlag : uint64_t { kIsOpen = 1, kWokenByInterrupt = 2, kBeganInRecording = 4 };
enum FieldType : uint64_t { kTextField, kSignedField, kUnsignedField, kRealField, kTruthField };

struct TextRow {
  static constexpr std::string_view kKind = "TEXT";
  std::string text;

  void Transfer(auto& columns) { columns.Text(text); }
};

struct RecordingRow {
  static constexpr std::string_view kKind = "INFO";
  std::string format;
  std::string system;
  std::string host;
  uint64_t cpu_count = 0;
  uint64_t has_start = 0;
  int64_t start_seconds = 0;
  uint64_t start_nanoseconds = 0;
  int64_t duration = 0;
  uint64_t records = 0;
  uint64_t end_kind = 0;
  uint64_t end_code = 0;
  uint64_t is_excerpt = 0;

  void Transfer(auto& columns) {
    columns.Text(format);
    columns.Text(system);
    columns.Text(host);
    columns.Number(cpu_count);
    columns.Number(has_start);
    columns.Step(start_seconds);
    columns.Number(start_nanoseconds);
    columns.Step(duration);
    columns.Number(records);
    columns.LaterNumber(end_kind);
    columns.LaterNumber(end_code);
    columns.LaterNumber(is_excerpt);
  }
  bool operator==(const RecordingRow&) const = default;
};

struct ClockRow {
  static constexpr std::string_view kKind = "CLOK";
  uint64_t origin = 0;

  void Transfer(auto& columns) { columns.Number(origin); }
  bool operator==(const ClockRow&) const = default;
};

struct FileRow {
  static constexpr std::string_view kKind = "FILE";
  std::string name;
  uint64_t size = 0;

  void Transfer(auto& columns) {
    columns.Text(name);
    columns.Number(size);
  }
  bool operator==(const FileRow&) const = default;
};

struct EventTypeRow {
  static constexpr std::string_view kKind = "EVTY";
  std::string provider_id;
  std::string provider_name;
  uint64_t id_plus_one = 0;
  uint64_t opcode = 0;
  uint64_t count = 0;

  void Transfer(auto& columns) {
    columns.Text(provider_id);
    columns.Text(provider_name);
    columns.Number(id_plus_one);
    columns.Number(opcode);
    columns.Number(count);
  }
  bool operator==(const EventTypeRow&) const = default;
};

struct ProblemRow {
  static constexpr std::string_view kKind = "PROB";
  std::string kind;
  uint64_t count = 0;
  std::string cause;
  std::string remedy;
  std::vector<std::string> places;
  uint64_t has_more_places = 0;

  void Transfer(auto& columns) {
    columns.Text(kind);
    columns.Number(count);
    columns.Text(cause);
    columns.Text(remedy);
    columns.Texts(places);
    columns.Number(has_more_places);
  }
  bool operator==(const ProblemRow&) const = default;
};

struct ModuleRow {
  static constexpr std::string_view kKind = "MODL";
  Ref path = 0;
  uint64_t size = 0;
  uint64_t link_time = 0;
  uint64_t checksum = 0;
  Ref debug_file = 0;
  Ref debug_id = 0;
  Ref build_id = 0;
  uint64_t is_kernel = 0;

  void Transfer(auto& columns) {
    columns.Step(path);
    columns.Number(size);
    columns.Number(link_time);
    columns.Number(checksum);
    columns.Step(debug_file);
    columns.Step(debug_id);
    columns.Step(build_id);
    columns.Number(is_kernel);
  }
};

struct JitFunctionRow {
  static constexpr std::string_view kKind = "JITF";
  Ref name = 0;
  Ref url = 0;
  uint64_t line = 0;
  uint64_t column = 0;
  uint64_t kind = 0;

  void Transfer(auto& columns) {
    columns.Step(name);
    columns.Step(url);
    columns.Number(line);
    columns.Number(column);
    columns.Number(kind);
  }
};

struct CodePieceRow {
  static constexpr std::string_view kKind = "CODE";
  Ref function = 0;
  uint64_t tier = 0;
  uint64_t processor = 0;
  uint64_t address = 0;
  std::vector<uint8_t> bytes;

  void Transfer(auto& columns) {
    columns.Step(function);
    columns.Number(tier);
    columns.Number(processor);
    columns.Step(address);
    columns.Blob(bytes);
  }
};

struct CodeLineRow {
  static constexpr std::string_view kKind = "CLIN";
  Ref code = 0;
  uint64_t offset = 0;
  uint64_t line = 0;
  Ref inlined = 0;

  void Transfer(auto& columns) {
    columns.Step(code);
    columns.Step(offset);
    columns.Step(line);
    columns.Number(inlined);
  }
};

struct ScriptRow {
  static constexpr std::string_view kKind = "SCRP";
  Ref function = 0;
  Ref url = 0;
  Ref text = 0;
  uint64_t first_line = 0;

  void Transfer(auto& columns) {
    columns.Step(function);
    columns.Step(url);
    columns.Step(text);
    columns.Number(first_line);
  }
};

struct ChecksumRow {
  static constexpr std::string_view kKind = "CSUM";
  Ref module = 0;
  Ref file = 0;
  Ref checksum = 0;

  void Transfer(auto& columns) {
    columns.Step(module);
    columns.Step(file);
    columns.Step(checksum);
  }
};

struct FrameRow {
  static constexpr std::string_view kKind = "FRAM";
  uint64_t type = 0;
  Ref owner = 0;
  uint64_t position = 0;
  uint64_t tier = 0;
  uint64_t is_return_address = 0;
  Ref code = 0;
  uint64_t code_offset = 0;

  void Transfer(auto& columns) {
    columns.Number(type);
    columns.Step(owner);
    columns.Number(position);
    columns.Number(tier);
    columns.Number(is_return_address);
    columns.LaterNumber(code);
    columns.LaterNumber(code_offset);
  }
};

struct StackRow {
  static constexpr std::string_view kKind = "STAK";
  Ref parent = 0;
  Ref frame = 0;

  void Transfer(auto& columns) {
    columns.Step(parent);
    columns.Number(frame);
  }
};

struct PlaceRow {
  static constexpr std::string_view kKind = "PLAC";
  Ref function = 0;
  Ref file = 0;
  uint64_t line = 0;
  Ref inlined_at = 0;
  uint64_t start = 0;
  Ref definition = 0;
  uint64_t is_folded = 0;

  void Transfer(auto& columns) {
    columns.Step(function);
    columns.Step(file);
    columns.Number(line);
    columns.Step(inlined_at);
    columns.Number(start);
    columns.LaterNumber(definition);
    columns.LaterNumber(is_folded);
  }
};

struct FrameNameRow {
  static constexpr std::string_view kKind = "NAME";
  Ref frame = 0;
  Ref place = 0;

  void Transfer(auto& columns) {
    columns.Step(frame);
    columns.Step(place);
  }
};

struct ModuleSymbolsRow {
  static constexpr std::string_view kKind = "MSYM";
  Ref module = 0;
  uint64_t detail = 0;
  Ref source = 0;

  void Transfer(auto& columns) {
    columns.Step(module);
    columns.Number(detail);
    columns.Step(source);
  }
};

struct OriginalRow {
  static constexpr std::string_view kKind = "ORIG";
  Ref function = 0;
  Ref name = 0;
  Ref url = 0;
  uint64_t line = 0;
  uint64_t column = 0;

  void Transfer(auto& columns) {
    columns.Step(function);
    columns.Step(name);
    columns.Step(url);
    columns.Number(line);
    columns.Number(column);
  }
};

struct OriginalLineRow {
  static constexpr std::string_view kKind = "OLIN";
  Ref frame = 0;
  uint64_t line = 0;

  void Transfer(auto& columns) {
    columns.Step(frame);
    columns.Number(line);
  }
};

struct CorrectionRow {
  static constexpr std::string_view kKind = "CORR";
  uint64_t is_wait = 0;
  Ref event = 0;
  Ref stack = 0;

  void Transfer(auto& columns) {
    columns.Number(is_wait);
    columns.Step(event);
    columns.Number(stack);
  }
};

// It is a kind of its own, since the first release would take it for the correction of a wait.
struct StackEventCorrectionRow {
  static constexpr std::string_view kKind = "ECOR";
  Ref event = 0;
  Ref stack = 0;

  void Transfer(auto& columns) {
    columns.Step(event);
    columns.Number(stack);
  }
};

struct FieldRow {
  static constexpr std::string_view kKind = "FILD";
  Ref key = 0;
  uint64_t type = 0;
  uint64_t value = 0;

  void Transfer(auto& columns) {
    columns.Number(key);
    columns.Number(type);
    columns.Number(value);
  }
};

struct FreeRow {
  static constexpr std::string_view kKind = "FREE";
  int64_t time = 0;
  Ref block = 0;

  void Transfer(auto& columns) {
    columns.Step(time);
    columns.Step(block);
  }
};

struct PoolRow {
  static constexpr std::string_view kKind = "POOL";
  Ref block = 0;
  Ref heap = 0;

  void Transfer(auto& columns) {
    columns.Step(block);
    columns.Number(heap);
  }
};

// The parts of a heap graph. See graph_coding.h.

struct GraphNameRow {
  static constexpr std::string_view kKind = "GTXT";
  std::string text;

  void Transfer(auto& columns) { columns.Text(text); }
};

struct ScriptPlaceRow {
  static constexpr std::string_view kKind = "GPLC";
  uint64_t url = 0;
  uint64_t line = 0;
  uint64_t column = 0;

  void Transfer(auto& columns) {
    columns.Number(url);
    columns.Number(line);
    columns.Number(column);
  }
};

struct ObjectRow {
  static constexpr std::string_view kKind = "GOBJ";
  uint64_t type = 0;
  uint64_t name = 0;
  uint64_t id = 0;
  uint64_t self_bytes = 0;
  uint64_t is_detached = 0;
  uint64_t place = 0;
  uint64_t edge_count = 0;

  void Transfer(auto& columns) {
    columns.Number(type);
    columns.Number(name);
    columns.Step(id);
    columns.Number(self_bytes);
    columns.Number(is_detached);
    columns.Number(place);
    columns.Number(edge_count);
  }
};

struct EdgeRow {
  static constexpr std::string_view kKind = "GEDG";
  uint64_t type = 0;
  uint64_t label = 0;
  uint64_t target = 0;

  void Transfer(auto& columns) {
    columns.Number(type);
    columns.Step(label);
    columns.Step(target);
  }
};

struct OriginRow {
  static constexpr std::string_view kKind = "GORG";
  uint64_t object = 0;
  uint64_t key = 0;

  void Transfer(auto& columns) {
    columns.Step(object);
    columns.Number(key);
  }
};

}  // namespace tracelode::tlode
