#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <limits>
#include <memory>

#include "formats/tlode/columns.h"
#include "formats/tlode/graph_coding.h"
#include "formats/tlode/rows.h"
#include "trace/model/column_roles.h"
#include "trace/model/trace.h"

// How a cell of each role in the schema is stored. Both classes are visitors for Columns().
namespace tracelode::tlode {

// `References` turns indexes into the file's references, with RefOf().
template <typename References>
class CellEncoder {
 public:
  CellEncoder(ColumnWriter& columns, const References& references)
      : columns_(columns), references_(references) {}

  void operator()(schema::Time /*role*/, TimeNs time) { columns_.Step(time); }
  void operator()(schema::End role, TimeNs time) {
    if ((role.options & schema::kOptional) == 0) return columns_.Number(time - role.not_before);
    columns_.Number(time == kAfterTrace ? 0 : time - role.not_before + 1);
  }
  void operator()(schema::Lifetime /*role*/, TimeRange lifetime) {
    columns_.Step(lifetime.begin);
    columns_.Step(lifetime.end);
  }
  template <typename Tag>
  void operator()(schema::Reference role, Index<Tag> index) {
    Put(role.options, references_.RefOf(index));
  }
  void operator()(schema::Text role, StringIndex text) {
    Put(role.options, references_.RefOf(text));
  }
  void operator()(schema::Number role, uint64_t number) { Put(role.options, number); }
  template <typename Enum>
  void operator()(schema::Choice<Enum> /*role*/, Enum value) {
    columns_.Number(static_cast<uint64_t>(value));
  }
  void operator()(schema::Flags /*role*/, SampleFlags flags) {
    columns_.Number(flags.is_idle * kIsIdle | flags.has_stack * kHasStack |
                    flags.is_inferred * kIsInferred);
  }
  void operator()(schema::Flags /*role*/, WaitFlags flags) {
    columns_.Number(flags.is_open * kIsOpen | flags.woken_by_interrupt * kWokenByInterrupt |
                    (flags.is_open && !flags.predates_recording) * kBeganInRecording);
  }
  void operator()(schema::Addresses /*role*/, AddressRange addresses) {
    columns_.Step(addresses.begin);
    columns_.Number(addresses.size());
  }
  void operator()(schema::Fields /*role*/, FieldRange fields) {
    columns_.Step(references_.RefOf(fields));
    columns_.Number(fields.count);
  }

  void operator()(schema::Graph /*role*/, const std::shared_ptr<const HeapGraph>& graph) {
    columns_.Number(CountGraphRows(*graph));
  }

 private:
  void Put(schema::Options options, uint64_t value) {
    if ((options & schema::kDelta) != 0) {
      columns_.Step(value);
    } else {
      columns_.Number(value);
    }
  }

  ColumnWriter& columns_;
  const References& references_;
};

// Sums and differences of such times and amounts cannot overflow.
constexpr bool IsPossibleAmount(int64_t amount) {
  constexpr int64_t kLargest = int64_t{1} << 61;
  return amount >= -kLargest && amount <= kLargest;
}

// Reads one row. `Rows` gives what references stand for, with Resolve().
template <typename Rows>
class CellDecoder {
 public:
  CellDecoder(ColumnReader& columns, Rows& rows) : columns_(columns), rows_(rows) {}

  // Otherwise a value is impossible, or a row that this one needs is missing.
  bool is_usable() const { return is_usable_; }

  void operator()(schema::Time /*role*/, TimeNs& time) {
    columns_.Step(time);
    RequirePossible(time);
  }
  void operator()(schema::End role, TimeNs& time) {
    auto length = static_cast<TimeNs>(Take(0));
    is_usable_ &= length >= 0;
    RequirePossible(length);
    if ((role.options & schema::kOptional) == 0) {
      time = role.not_before + length;
    } else {
      time = length == 0 ? kAfterTrace : role.not_before + length - 1;
    }
  }
  void operator()(schema::Lifetime /*role*/, TimeRange& lifetime) {
    columns_.Step(lifetime.begin);
    columns_.Step(lifetime.end);
  }
  template <typename Tag>
  void operator()(schema::Reference role, Index<Tag>& index) {
    const Ref ref = Take(role.options);
    if constexpr (std::is_same_v<Index<Tag>, StackIndex>)
      rows_.PrefetchStacks(columns_.JustDecoded());
    const bool is_optional = (role.options & schema::kOptional) != 0;
    if (columns_.is_sound() && (ref != 0 || !is_optional)) rows_.Resolve(ref, index);
    is_usable_ &= is_optional || index.valid();
  }
  void operator()(schema::Text role, StringIndex& text) {
    (*this)(schema::Reference{role.name, schema::Options(role.options | schema::kOptional)}, text);
  }
  void operator()(schema::Number role, int64_t& number) {
    number = static_cast<int64_t>(Take(role.options));
    is_usable_ &= number >= 0 || (role.options & schema::kNotNegative) == 0;
    if ((role.options & schema::kIdentifier) == 0) RequirePossible(number);
  }
  template <std::unsigned_integral Integer>
  void operator()(schema::Number role, Integer& number) {
    number = static_cast<Integer>(
        std::min<uint64_t>(Take(role.options), std::numeric_limits<Integer>::max()));
  }
  // A row with a value that a later version added cannot be interpreted.
  template <typename Enum>
  void operator()(schema::Choice<Enum> role, Enum& value) {
    const uint64_t number = Take(role.options);
    is_usable_ &= number <= static_cast<uint64_t>(role.last);
    if (is_usable_) value = static_cast<Enum>(number);
  }
  void operator()(schema::Flags /*role*/, SampleFlags& flags) {
    const uint64_t bits = Take(0);
    flags = {.is_idle = (bits & kIsIdle) != 0,
             .has_stack = (bits & kHasStack) != 0,
             .is_inferred = (bits & kIsInferred) != 0};
  }
  void operator()(schema::Flags /*role*/, WaitFlags& flags) {
    const uint64_t bits = Take(0);
    flags = {.is_open = (bits & kIsOpen) != 0,
             .woken_by_interrupt = (bits & kWokenByInterrupt) != 0,
             .predates_recording = (bits & (kIsOpen | kBeganInRecording)) == kIsOpen};
  }
  void operator()(schema::Addresses /*role*/, AddressRange& addresses) {
    const uint64_t begin = Take(schema::kDelta);
    addresses = AddressRange::OfSize(begin, Take(0));
  }
  void operator()(schema::Fields /*role*/, FieldRange& fields) {
    const Ref first = Take(schema::kDelta);
    if (const uint64_t count = Take(0); count > 0) fields = rows_.FieldsAt(first, count);
  }

  void operator()(schema::Graph /*role*/, std::shared_ptr<const HeapGraph>& graph) {
    graph = rows_.graph().Take(Take(0));
    is_usable_ &= graph != nullptr;
  }

 private:
  uint64_t Take(schema::Options options) {
    uint64_t value = 0;
    if ((options & schema::kDelta) != 0) {
      columns_.Step(value);
    } else if ((options & schema::kLater) != 0) {
      columns_.LaterNumber(value);
    } else {
      columns_.Number(value);
    }
    return value;
  }

  void RequirePossible(int64_t& amount) {
    if (IsPossibleAmount(amount)) return;
    is_usable_ = false;
    amount = 0;
  }

  ColumnReader& columns_;
  Rows& rows_;
  bool is_usable_ = true;
};

}  // namespace tracelode::tlode
