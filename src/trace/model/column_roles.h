#pragma once

#include <cstdint>
#include <string_view>

#include "trace/model/time.h"

// The words in which schema.h describes tables and their columns.
namespace tracelode::schema {

enum class Rows {
  kLifetimes,  // Of processes and the like. A row changes when its end becomes known.
  kShared,     // What many events have in common. Equal rows are one, and never change.
  // A recorder lets go of events once they are saved.
  kCpuEvents,  // It lets go of their stacks too, and corrects those whose names came late.
  kMemoryEvents,
  kOtherEvents,
};

enum class Sql {
  kPlain,    // SQL has it under its name, with its columns.
  kDerived,  // tables/trace_tables.cc decides what SQL shows of it.
};

struct TableInfo {
  std::string_view name;
  std::string_view chunk_kind;  // In a .tlode file.
  Rows rows;
  Sql sql = Sql::kPlain;

  constexpr bool holds_events() const { return rows >= Rows::kCpuEvents; }
};

using Options = uint8_t;
constexpr Options kDelta = 1;     // A file holds the difference from the row before.
constexpr Options kOptional = 2;  // A reference may be none, and an end kAfterTrace.
constexpr Options kLater = 4;     // Older files lack the column.
constexpr Options kNotNegative = 8;
constexpr Options kIdentifier = 16;  // It is never added up, so any value is possible.

// What scrubbing does with a text.
enum class Privacy {
  kOrdinary,    // It loses hosts, folders and user names.
  kChosenName,  // A program chose it, perhaps from the user's data. It becomes a number.
  kPrivate,     // It goes.
};

// When an event happened or began.
struct Time {
  std::string_view name;
};

// A later moment of the same event.
struct End {
  std::string_view name;
  TimeNs not_before = 0;
  Options options = 0;
};

// A TimeRange whose edges the trace may not have seen.
struct Lifetime {};

// An index into another table. A row's first thread is the one that it belongs to.
struct Reference {
  std::string_view name;
  Options options = 0;
};

struct Text {
  std::string_view name;
  Options options = 0;
  Privacy privacy = Privacy::kOrdinary;
  std::string_view noun;  // For a chosen name, which becomes "NOUN 1".
};

// An integer or a bool.
struct Number {
  std::string_view name;
  Options options = 0;
};

template <typename Enum>
struct Choice {
  constexpr Choice(std::string_view column, Enum last_value, Options column_options = 0)
      : name(column), last(last_value), options(column_options) {}

  std::string_view name;
  Enum last;
  Options options;
};

struct Flags {};      // A struct of bits.
struct Addresses {};  // An AddressRange.
struct Fields {};     // A FieldRange. They are private.
struct Graph {};      // A pointer to a HeapGraph.

}  // namespace tracelode::schema
