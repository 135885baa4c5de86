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
  for (const Column& column : columns_) {
    Append(content, column.bytes.size());
    content.bytes.insert(content.bytes.end(), column.bytes.begin(), column.bytes.end());
  }
  first_row_ += std::exchange(rows_, 0);
  columns_.clear();
  bytes_ = 0;
  return std::move(content.bytes);
}

void ColumnWriter::Append(Column& column, const std::string& text) {
  Append(column, text.size());
  column.bytes.insert(column.bytes.end(), text.begin(), text.end());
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

// A missing one is empty, and so cannot give a row.
ColumnReader::Column& ColumnReader::NextColumn() {
  if (next_column_ == columns_.size()) columns_.push_back({ByteReader({})});
  return columns_[next_column_++];
}

void ColumnReader::Number(uint64_t& value) {
  value = TakeNumber(NextColumn());
}

void ColumnReader::Step(uint64_t& value) {
  Column& column = NextColumn();
  const uint64_t step = TakeNumber(column);
  value = column.previous += step % 2 == 0 ? step >> 1 : ~(step >> 1);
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
  const uint64_t count = TakeNumber(column);
  is_sound_ &= count <= kMostTexts;
  for (uint64_t i = 0; i < count && is_sound_; ++i)
    texts.push_back(NarrowToUtf8(TakeBytes(column)));
}

uint64_t ColumnReader::TakeNumber(Column& column) {
  const uint64_t value = column.reader.Varint();
  is_sound_ &= column.reader.ok();
  return value;
}

Bytes ColumnReader::TakeBytes(Column& column) {
  const Bytes bytes = column.reader.Take(TakeNumber(column));
  is_sound_ &= column.reader.ok();
  return bytes;
}

}  // namespace tracelode::tlode
