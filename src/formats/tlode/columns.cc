#include "formats/tlode/columns.h"

#include <utility>

#include "base/text/utf8.h"

namespace tracelode::tlode {

void ColumnWriter::Texts(const std::vector<std::string>& texts) {
  Column& column = NextColumn();
  Append(column, texts.size());
  for (const std::string& text : texts) Append(column, text);
}

std::vector<uint8_t> ColumnWriter::Take() {
  Column content;
  Append(content, first_row_);
  Append(content, rows_);
  for (const Column& column : columns_) Append(content, {column.buffer.data(), column.size});
  first_row_ += std::exchange(rows_, 0);
  columns_.clear();
  bytes_ = 0;
  return {content.buffer.data(), content.buffer.data() + content.size};
}

void ColumnWriter::Append(Column& column, std::string_view text) {
  Append(column, text.size());
  column.size += text.copy(column.End(text.size()), text.size());
  bytes_ += text.size();
}

ColumnReader::ColumnReader(Bytes content) {
  constexpr size_t kMostColumns = 256;
  ByteReader reader(content);
  first_row_ = reader.Varint();
  rows_ = reader.Varint();
  while (!reader.empty() && columns_.size() < kMostColumns) {
    columns_.push_back({ByteReader(reader.Take(reader.Varint()))});
  }
  is_sound_ = reader.ok() && reader.empty() && first_row_ <= UINT64_MAX / 2;
}

bool ColumnReader::DecodeNumbers(Column& column, bool are_steps) {
  // Copies, which the compiler can keep in registers.
  ByteReader reader = column.reader;
  uint64_t previous = column.previous;
  uint32_t count = 0;
  for (; count < column.numbers.size(); ++count) {
    const uint64_t number = reader.Varint();
    if (!reader.ok()) break;
    previous += protozero::decode_zigzag64(number);
    column.numbers[count] = are_steps ? previous : number;
  }
  column.reader = reader;
  column.previous = previous;
  column.taken = 0;
  column.decoded = count;
  is_sound_ &= count > 0;
  return count > 0;
}

void ColumnReader::Text(std::string& text) {
  text = NarrowToUtf8(TakeBytes(NextColumn()));
}

void ColumnReader::Blob(std::vector<uint8_t>& bytes) {
  const Bytes taken = TakeBytes(NextColumn());
  bytes.assign(taken.begin(), taken.end());
}

void ColumnReader::Texts(std::vector<std::string>& texts) {
  constexpr uint64_t kMostTexts = 1024;
  Column& column = NextColumn();
  const uint64_t count = TakeCount(column);
  is_sound_ &= count <= kMostTexts;
  for (uint64_t i = 0; i < count && is_sound_; ++i)
    texts.push_back(NarrowToUtf8(TakeBytes(column)));
}

uint64_t ColumnReader::TakeCount(Column& column) {
  const uint64_t value = column.reader.Varint();
  is_sound_ &= column.reader.ok();
  return value;
}

Bytes ColumnReader::TakeBytes(Column& column) {
  const Bytes bytes = column.reader.Take(TakeCount(column));
  is_sound_ &= column.reader.ok();
  return bytes;
}

}  // namespace tracelode::tlode
