#include "formats/etl/records/tracelogging.h"

#include <fmt/format.h>

#include <array>

#include "base/text/text.h"
#include "base/text/units.h"
#include "base/text/utf8.h"
#include "formats/etl/container/logfile_header.h"
#include "formats/etl/records/guid.h"
#include "formats/etl/records/payloads.h"

namespace tracelode::etl {
namespace {

using Repetition = TraceLoggingField::Repetition;
using Value = decltype(MarkerField::value);

enum Type : uint8_t {
  kNull = 0,
  kWideText = 1,
  kNarrowText = 2,
  kInt8 = 3,
  kUint8 = 4,
  kInt16 = 5,
  kUint16 = 6,
  kInt32 = 7,
  kUint32 = 8,
  kInt64 = 9,
  kUint64 = 10,
  kFloat = 11,
  kDouble = 12,
  kBool32 = 13,
  kBinary = 14,
  kGuid = 15,
  kPointer = 16,
  kFiletime = 17,
  kSystemTime = 18,
  kSid = 19,
  kHex32 = 20,
  kHex64 = 21,
  kCountedWideText = 22,
  kCountedNarrowText = 23,
  kStruct = 24,
  kCountedBinary = 25,
};

enum Presentation : uint8_t { kAsCharacter = 2, kAsBoolean = 3 };

constexpr uint8_t kMoreFollows = 0x80;

// Limits against schemas that make much of little: structs that nest without end, and arrays of
// them that take no payload at all.
constexpr int kDeepestStruct = 16;
constexpr size_t kMostValues = 4096;
constexpr size_t kMostEmptyValues = 16;
constexpr size_t kLongestKey = 1024;

void SkipTags(ByteReader& reader) {
  while ((reader.U8() & kMoreFollows) != 0) {
  }
}

TraceLoggingField ReadField(ByteReader& reader, int depth) {
  TraceLoggingField field;
  field.name = ReadNarrowText(reader);
  const uint8_t in_type = reader.U8();
  field.type = in_type & 0x1F;
  field.repetition = static_cast<Repetition>(in_type >> 5 & 3);
  if ((in_type & kMoreFollows) != 0) {
    const uint8_t out_type = reader.U8();
    field.presentation = out_type & 0x7F;
    if ((out_type & kMoreFollows) != 0) SkipTags(reader);
  }
  if (field.repetition == Repetition::kFixedArray) field.fixed_count = reader.U16();
  if (field.repetition == Repetition::kCustom) {
    reader.Skip(reader.U16());  // A schema in some other language.
  } else if (field.type == kStruct) {
    if (depth == kDeepestStruct) reader.Fail();
    for (int member = 0; member < field.presentation && reader.ok(); ++member) {
      field.members.push_back(ReadField(reader, depth + 1));
    }
  }
  return field;
}

std::string ReadSystemTime(ByteReader& reader) {
  const auto [year, month, weekday, day, hour, minute, second, millisecond] =
      reader.Read<std::array<uint16_t, 8>>();
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}", year, month, day, hour, minute,
                     second, millisecond);
}

std::string ReadSid(ByteReader& reader) {
  const uint8_t revision = reader.U8();
  const uint8_t parts = reader.U8();
  uint64_t authority = 0;
  for (const uint8_t byte : reader.Take(6)) authority = authority << 8 | byte;
  std::string sid = fmt::format("S-{}-{}", revision, authority);
  for (int part = 0; part < parts; ++part) sid += fmt::format("-{}", reader.U32());
  return sid;
}

enum class LastFields { kRequired, kOptional };

class ValueReader {
 public:
  ValueReader(Bytes payload, size_t pointer_size, StringPool& strings,
              std::vector<MarkerField>& values)
      : reader_(payload),
        pointer_size_(pointer_size),
        strings_(strings),
        values_(values),
        value_limit_(values.size() + payload.size() + kMostEmptyValues) {}

  bool ReadFields(const std::vector<TraceLoggingField>& fields, const std::string& prefix,
                  LastFields last_fields = LastFields::kRequired) {
    for (const TraceLoggingField& field : fields) {
      if (last_fields == LastFields::kOptional && reader_.remaining() == 0) break;
      if (!Spend()) break;
      ReadRepeated(field, prefix + field.name);
    }
    return reader_.ok();
  }

 private:
  void ReadRepeated(const TraceLoggingField& field, const std::string& key) {
    if (key.size() > kLongestKey) return reader_.Fail();
    if (field.repetition == Repetition::kSingle) return ReadOne(field, key);
    if (field.repetition == Repetition::kCustom) return Add(key, ReadBinary());

    const size_t count =
        field.repetition == Repetition::kFixedArray ? field.fixed_count : reader_.U16();
    if (IsCharacter(field)) return Add(key, ReadCharacters(field, count));
    for (size_t element = 0; element < count && Spend(); ++element) {
      ReadOne(field, fmt::format("{}[{}]", key, element));
    }
  }

  void ReadOne(const TraceLoggingField& field, const std::string& key) {
    if (field.type == kStruct) {
      ReadFields(field.members, key.empty() ? key : key + ".");
    } else if (IsCharacter(field)) {
      Add(key, ReadCharacters(field, 1));
    } else if (field.type != kNull) {
      Add(key, ReadScalar(field));
    }
  }

  Value ReadScalar(const TraceLoggingField& field) {
    const auto as_unsigned = [&](uint64_t number) -> Value {
      if (field.presentation == kAsBoolean) return number != 0;
      return number;
    };
    switch (field.type) {
      case kInt8:
        return int64_t{reader_.Read<int8_t>()};
      case kInt16:
        return int64_t{reader_.Read<int16_t>()};
      case kInt32:
        return int64_t{reader_.Read<int32_t>()};
      case kInt64:
        return reader_.I64();
      case kUint8:
        return as_unsigned(reader_.U8());
      case kUint16:
        return as_unsigned(reader_.U16());
      case kUint32:
      case kHex32:
        return as_unsigned(reader_.U32());
      case kUint64:
      case kHex64:
        return reader_.U64();
      case kPointer:
        return reader_.Pointer(pointer_size_);
      case kFloat:
        return double{reader_.Read<float>()};
      case kDouble:
        return reader_.Read<double>();
      case kBool32:
        return reader_.U32() != 0;
      case kBinary:
      case kCountedBinary:
        return ReadBinary();
      default:
        return strings_.Intern(ReadAsText(field.type));
    }
  }

  std::string ReadAsText(uint8_t type) {
    switch (type) {
      case kWideText:
        return ReadWideText(reader_);
      case kNarrowText:
        return ReadNarrowText(reader_);
      case kCountedWideText:
        return Utf16ToUtf8(reader_.Take(reader_.U16()));
      case kCountedNarrowText:
        return NarrowToUtf8(reader_.Take(reader_.U16()));
      case kGuid:
        return reader_.Read<Guid>().ToString();
      case kFiletime: {
        const WallTime time = FiletimeToWallTime(reader_.U64());
        return FormatUtc(time.unix_seconds, time.nanoseconds);
      }
      case kSystemTime:
        return ReadSystemTime(reader_);
      case kSid:
        return ReadSid(reader_);
      default:
        // Its size is unknown, and so is the place of everything after it.
        reader_.Fail();
        return "";
    }
  }

  static bool IsCharacter(const TraceLoggingField& field) {
    return field.presentation == kAsCharacter && field.type >= kInt8 && field.type <= kUint16;
  }

  StringIndex ReadCharacters(const TraceLoggingField& field, size_t count) {
    const bool is_wide = field.type == kInt16 || field.type == kUint16;
    const std::string text =
        is_wide ? Utf16ToUtf8(reader_.Take(2 * count)) : NarrowToUtf8(reader_.Take(count));
    return strings_.Intern(std::string_view(text).substr(0, text.find('\0')));
  }

  StringIndex ReadBinary() { return strings_.Intern(HexOf(reader_.Take(reader_.U16()))); }

  void Add(const std::string& key, Value value) {
    if (values_.size() == value_limit_) reader_.Fail();
    if (reader_.ok()) values_.push_back({strings_.Intern(key), value});
  }

  bool Spend() {
    if (++spent_ > kMostValues) reader_.Fail();
    return reader_.ok();
  }

  ByteReader reader_;
  size_t pointer_size_;
  StringPool& strings_;
  std::vector<MarkerField>& values_;
  size_t value_limit_;
  size_t spent_ = 0;
};

}  // namespace

TraceLoggingSchema ParseTraceLoggingSchema(Bytes bytes) {
  ByteReader reader(bytes.first(std::min<size_t>(bytes.size(), LoadOrZero<uint16_t>(bytes, 0))));
  reader.Skip(2);  // That size.
  SkipTags(reader);
  TraceLoggingSchema schema = {ReadNarrowText(reader)};
  while (!reader.empty()) {
    TraceLoggingField field = ReadField(reader, 0);
    if (reader.ok()) schema.fields.push_back(std::move(field));
  }
  schema.is_complete = reader.ok();
  return schema;
}

bool ReadTraceLoggingValues(const TraceLoggingSchema& schema, const Record& record,
                            StringPool& strings, std::vector<MarkerField>& values) {
  // Firefox declares a measure's startMark and endMark, and writes nothing for an absent one.
  const LastFields last_fields =
      record.provider == kFirefoxProvider ? LastFields::kOptional : LastFields::kRequired;
  return ValueReader(record.payload, record.pointer_size, strings, values)
             .ReadFields(schema.fields, "", last_fields) &&
         schema.is_complete;
}

}  // namespace tracelode::etl
