#pragma once

#include <array>
#include <cstdint>
#include <protozero/varint.hpp>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/io/byte_reader.h"

// A chunk holds rows of one table, column by column, because like values compress best together.
namespace tracelode::tlode {

class ColumnWriter {
 public:
  // Returns the row's number. Its cells follow.
  uint64_t BeginRow() {
    next_column_ = 0;
    return first_row_ + rows_++;
  }

  uint64_t next_row() const { return first_row_ + rows_; }
  bool empty() const { return rows_ == 0; }
  size_t bytes() const { return bytes_; }
  // Only while it is empty.
  void ContinueAt(uint64_t row) { first_row_ = row; }
  // The content of a chunk with the rows that were added since the last.
  std::vector<uint8_t> Take();

  void Number(uint64_t value) { Append(NextColumn(), value); }
  // A column that older files lack.
  void LaterNumber(uint64_t value) { Number(value); }
  // As the difference from the row before.
  void Step(uint64_t value) {
    Column& column = NextColumn();
    const uint64_t step = value - std::exchange(column.previous, value);
    Append(column, protozero::encode_zigzag64(static_cast<int64_t>(step)));
  }
  void Step(int64_t value) { Step(static_cast<uint64_t>(value)); }
  void Text(const std::string& text) { Append(NextColumn(), text); }
  void Texts(const std::vector<std::string>& texts);
  void Blob(const std::vector<uint8_t>& bytes) { Append(NextColumn(), AsText(bytes)); }

 private:
  struct Column {
    std::vector<char> buffer;
    size_t size = 0;
    uint64_t previous = 0;

    // Room for `count` more bytes.
    char* End(size_t count) {
      if (buffer.size() - size < count) [[unlikely]] {
        Grow(count);
      }
      return buffer.data() + size;
    }
    [[gnu::noinline]] void Grow(size_t count) { buffer.resize(2 * (size + count)); }
  };

  Column& NextColumn() {
    if (next_column_ == columns_.size()) [[unlikely]] {
      AddColumn();
    }
    return columns_[next_column_++];
  }
  [[gnu::noinline]] void AddColumn() { columns_.emplace_back(); }
  void Append(Column& column, uint64_t value) {
    const int count =
        protozero::add_varint_to_buffer(column.End(protozero::max_varint_length), value);
    column.size += count;
    bytes_ += count;
  }
  void Append(Column& column, std::string_view text);

  std::vector<Column> columns_;
  size_t next_column_ = 0;
  uint64_t first_row_ = 0;
  uint64_t rows_ = 0;
  size_t bytes_ = 0;
};

class ColumnReader {
 public:
  explicit ColumnReader(Bytes content);

  // Calls `read` with each row's number. It takes the row's cells, which count only if is_sound()
  // afterwards. Returns whether all rows were whole.
  template <typename Read>
  bool ForEach(const Read& read) {
    for (uint64_t count = 0; is_sound_ && count < rows_; ++count) {
      next_column_ = 0;
      read(first_row_ + count);
    }
    return is_sound_;
  }

  bool is_sound() const { return is_sound_; }

  // After ForEach(): whether a later version has added columns.
  bool has_unread_columns() const { return rows_ > 0 && next_column_ < columns_.size(); }

  void Number(uint64_t& value) { value = TakeNumber</*kIsStep=*/false>(); }
  void LaterNumber(uint64_t& value) {
    if (next_column_ < columns_.size()) Number(value);
  }
  void Step(uint64_t& value) { value = TakeNumber</*kIsStep=*/true>(); }
  void Step(int64_t& value) { Step(reinterpret_cast<uint64_t&>(value)); }
  void Text(std::string& text);
  void Texts(std::vector<std::string>& texts);
  void Blob(std::vector<uint8_t>& bytes);

  // After a number: the column's coming values, if they have just been decoded. What they refer to
  // can then be prefetched.
  std::span<const uint64_t> JustDecoded() const {
    const Column& column = columns_[next_column_ - 1];
    return std::span(column.numbers).first(column.taken == 1 ? column.decoded : 0);
  }

 private:
  struct Column {
    ByteReader reader;
    uint64_t previous = 0;
    uint32_t taken = 0;
    uint32_t decoded = 0;
    std::array<uint64_t, 32> numbers = {};
  };

  // A missing one is empty, and so cannot give a row.
  Column& NextColumn() {
    if (next_column_ == columns_.size()) columns_.push_back({ByteReader({})});
    return columns_[next_column_++];
  }
  template <bool kIsStep>
  uint64_t TakeNumber() {
    Column& column = NextColumn();
    if (column.taken == column.decoded && !DecodeNumbers(column, kIsStep)) return 0;
    return column.numbers[column.taken++];
  }
  bool DecodeNumbers(Column& column, bool are_steps);
  uint64_t TakeCount(Column& column);
  Bytes TakeBytes(Column& column);

  std::vector<Column> columns_;
  size_t next_column_ = 0;
  uint64_t first_row_ = 0;
  uint64_t rows_ = 0;
  bool is_sound_ = false;
};

}  // namespace tracelode::tlode
