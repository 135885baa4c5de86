#include "base/json/json_stream.h"

#include <fmt/core.h>

// RapidJSON 1.1 adds to a null pointer to see that its stack is empty, which stops the fuzzers.
#ifdef __clang__
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#endif
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>
#ifdef __clang__
#pragma clang attribute pop
#endif

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "base/error.h"
#include "base/json/json_limits.h"
#include "base/text/units.h"

namespace tracelode::json {
namespace {

constexpr size_t kEscapeSize = 6;  // Of a \u and its four digits.

// Which half of a surrogate pair the text begins with, as an escape: 1, 2, or 0 for neither.
int SurrogateHalfAt(std::string_view text) {
  if (text.size() < kEscapeSize || !text.starts_with("\\u")) return 0;
  const uint64_t unit = ParseHex(text.substr(2, 4)).value_or(0);
  if (unit < 0xD800 || unit > 0xDFFF) return 0;
  return unit < 0xDC00 ? 1 : 2;
}

// JavaScript's strings may hold half a surrogate pair, for which RapidJSON refuses the whole file.
// Replaces those that begin before `end`, and returns the first position from there that is inside
// no escape.
size_t ReplaceLoneSurrogates(std::span<uint8_t> bytes, size_t end) {
  const std::string_view text = AsText(bytes);
  size_t position = 0;
  for (size_t escape = 0; (escape = text.find('\\', position)) < end;) {
    const int half = SurrogateHalfAt(text.substr(escape));
    if (half == 1 && SurrogateHalfAt(text.substr(escape + kEscapeSize)) == 2) {
      position = escape + 2 * kEscapeSize;
    } else if (half != 0) {
      std::copy_n("fffd", 4, &bytes[escape + 2]);
      position = escape + kEscapeSize;
    } else {
      position = escape + 2;
    }
  }
  return std::clamp(position, end, text.size());
}

// A ByteSource as RapidJSON's input. It gives zero at the end.
class SourceStream {
 public:
  using Ch = char;

  explicit SourceStream(const ByteSource& source)
      : source_(source),
        buffer_(std::min<uint64_t>(source.size(), 256 << 10) + 2 * kEscapeSize + 1) {
    Refill();
  }

  char Peek() const { return static_cast<char>(*next_); }
  char Take() {
    const char character = Peek();
    if (++next_ == end_) Refill();
    return character;
  }
  size_t Tell() const { return buffer_offset_ + (next_ - buffer_.data()); }

  // Takes the elements of an array up to its closing bracket. Returns false if one is no whole
  // number, or has more than 18 digits.
  bool TakeWholeNumbers(const std::function<void(std::span<const uint64_t>)>& take) {
    constexpr uint64_t kLargest = 1'000'000'000'000'000'000;
    std::array<uint64_t, 4096> batch;
    size_t count = 0;
    uint64_t number = 0;
    enum { kFirst, kAfterComma, kInNumber, kAfterNumber } state = kFirst;
    for (;; Refill()) {
      for (const uint8_t *next = next_, *end = end_; next != end; ++next) {
        if (const unsigned digit = *next - '0'; digit < 10) {
          if (state == kAfterNumber) return false;
          state = kInNumber;
          number = number * 10 + digit;
          if (number >= kLargest) return false;
        } else if (*next == ',' && state >= kInNumber) {
          state = kAfterComma;
          batch[count++] = std::exchange(number, 0);
          if (count == batch.size()) take({batch.data(), std::exchange(count, 0)});
        } else if (*next == '\n' || *next == ' ' || *next == '\r' || *next == '\t') {
          if (state == kInNumber) state = kAfterNumber;
        } else {
          if (*next != ']' || state == kAfterComma) return false;
          if (state != kFirst) batch[count++] = number;
          take({batch.data(), count});
          next_ = next;
          return true;
        }
      }
    }
  }

  // Keeps the text that is taken between these two, after `first`.
  void BeginCopy(char first) {
    copy_.assign(1, first);
    copy_from_ = next_;
  }
  std::string_view EndCopy() {
    copy_.append(std::exchange(copy_from_, nullptr), next_);
    return copy_;
  }

  // Only parsing in place writes, but RapidJSON needs these to compile.
  static char* PutBegin() { return nullptr; }
  static void Put(char /*character*/) {}
  static size_t PutEnd(char* /*begin*/) { return 0; }

 private:
  void Refill() {
    if (copy_from_ != nullptr) copy_.append(std::exchange(copy_from_, buffer_.data()), end_);
    buffer_offset_ += filled_;
    const size_t size = source_.ReadInto(buffer_offset_, buffer_).size();
    filled_ = ReplaceLoneSurrogates(std::span(buffer_).first(size),
                                    std::min(size, buffer_.size() - 2 * kEscapeSize));
    if (filled_ == 0) buffer_.front() = 0;
    next_ = buffer_.data();
    end_ = next_ + std::max<size_t>(filled_, 1);
  }

  const ByteSource& source_;
  std::vector<uint8_t> buffer_;
  uint64_t buffer_offset_ = 0;
  size_t filled_ = 0;
  const uint8_t* next_ = nullptr;
  const uint8_t* end_ = nullptr;
  const uint8_t* copy_from_ = nullptr;
  std::string copy_;
};

// Follows the parser's events through a pattern. A callback that returns false ends the parsing.
class PatternMatcher : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, PatternMatcher> {
 public:
  PatternMatcher(const Pattern& document, SourceStream& stream, uint64_t most_values)
      : stream_(stream), next_(&document), most_values_(most_values) {}

  bool has_all_wanted() const { return has_all_wanted_; }
  // Empty unless a limit has ended the parsing.
  const std::string& excess() const { return excess_; }

  bool Default() { return Pass({}); }
  bool Bool(bool truth) { return Pass({.truth = truth}); }
  bool Int(int number) { return Int64(number); }
  bool Uint(unsigned number) { return Uint64(number); }
  bool Int64(int64_t number) { return Double(static_cast<double>(number)); }
  bool Double(double number) {
    return Pass({.whole_number = AsWholeNumber(number), .number = number, .is_number = true});
  }
  bool Uint64(uint64_t number) {
    return Pass({.whole_number = number, .number = static_cast<double>(number), .is_number = true});
  }
  bool String(const char* text, rapidjson::SizeType size, bool /*is_copy*/) {
    return Pass({.text = {text, size}, .is_text = true});
  }

  bool Key(const char* text, rapidjson::SizeType size, bool /*is_copy*/) {
    const Pattern* object = open_.back();
    next_ = object == nullptr ? nullptr : object->EnterMember({text, size});
    return true;
  }
  bool StartObject() { return Open('{'); }
  bool StartArray() {
    const bool goes_on = Open('[');
    // The parser then finds the array empty.
    if (goes_on && next_ != nullptr && next_->on_whole_numbers)
      return stream_.TakeWholeNumbers(next_->on_whole_numbers);
    if (next_ != nullptr) next_ = next_->FindElements();
    return goes_on;
  }
  bool EndObject(rapidjson::SizeType /*count*/) { return Close(&Pattern::on_object_end); }
  bool EndArray(rapidjson::SizeType /*count*/) { return Close(&Pattern::on_array_end); }

 private:
  bool Pass(const Scalar& value) {
    if (next_ != nullptr && next_->on_value) next_->on_value(value);
    if (++value_count_ <= most_values_) return true;
    excess_ = DescribeExcessValues();
    return false;
  }

  // The parser recurses, so the limit also guards the stack.
  bool Open(char bracket) {
    open_.push_back(next_);
    // The parser has just taken the bracket.
    if (next_ != nullptr && next_->on_text) stream_.BeginCopy(bracket);
    if (open_.size() <= kDeepestNesting)
      return Pass({.is_object = bracket == '{', .is_array = bracket == '['});
    excess_ = DescribeExcessNesting();
    return false;
  }

  // In an array, the next element has the same pattern. In an object, a key comes first.
  bool Close(std::function<void()> Pattern::*on_end) {
    next_ = open_.back();
    open_.pop_back();
    if (next_ != nullptr && next_->on_text) next_->on_text(stream_.EndCopy());
    if (next_ != nullptr && next_->*on_end) (next_->*on_end)();
    has_all_wanted_ = next_ != nullptr && next_->is_last_wanted;
    return !has_all_wanted_;
  }

  SourceStream& stream_;
  const Pattern* next_;  // Of the value that comes next. Null if that is not wanted.
  std::vector<const Pattern*> open_;
  uint64_t most_values_;
  uint64_t value_count_ = 0;
  bool has_all_wanted_ = false;
  std::string excess_;
};

class OuterKeyCollector
    : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, OuterKeyCollector> {
 public:
  std::set<std::string> TakeKeys() { return std::move(keys_); }

  bool Key(const char* text, rapidjson::SizeType size, bool /*is_copy*/) {
    const std::string key(text, size);
    if (depth_ == 1) keys_.insert(outer_key_ = key);
    if (depth_ == 2) keys_.insert(outer_key_ + "/" + key);
    return true;
  }
  bool StartObject() { return ++depth_ <= kDeepestNesting; }
  bool StartArray() { return ++depth_ <= kDeepestNesting; }
  bool EndObject(rapidjson::SizeType /*count*/) { return --depth_ > 0; }
  bool EndArray(rapidjson::SizeType /*count*/) { return --depth_ > 0; }

 private:
  size_t depth_ = 0;
  std::string outer_key_ = "[]";
  std::set<std::string> keys_;
};

StreamEnd Follow(const Input& file, const Pattern& document, uint64_t most_values) {
  SourceStream stream(*file.source);
  PatternMatcher matcher(document, stream, most_values);
  if (!rapidjson::Reader().Parse(stream, matcher).IsError() || matcher.has_all_wanted())
    return StreamEnd::kComplete;
  if (!matcher.excess().empty()) throw Error(fmt::format("{} {}", file.name, matcher.excess()));
  return stream.Tell() >= file.source->size() ? StreamEnd::kCut : StreamEnd::kDamaged;
}

}  // namespace

int64_t Scalar::Scaled(double scale) const {
  constexpr double kLimit = 1e18;
  return std::llround(std::clamp(number * scale, -kLimit, kLimit));
}

Pattern& Pattern::operator[](std::string_view key) {
  for (Pattern& member : members_) {
    if (member.key_ == key) return member;
  }
  members_.emplace_back().key_ = key;
  return members_.back();
}

Pattern& Pattern::Elements() {
  if (!elements_) elements_ = std::make_unique<Pattern>();
  return *elements_;
}

Pattern& Pattern::OtherMembers() {
  if (!other_members_) other_members_ = std::make_unique<Pattern>();
  return *other_members_;
}

const Pattern* Pattern::EnterMember(std::string_view key) const {
  for (const Pattern& member : members_) {
    if (member.key_ == key) return &member;
  }
  return other_members_ && other_members_->on_key(key) ? other_members_.get() : nullptr;
}

void ReadStream(const Input& file, const Pattern& document, uint64_t largest_size) {
  if (const uint64_t size = file.source->size(); size > largest_size)
    throw Error(fmt::format("{} {}", file.name, DescribeExcessSize(size, largest_size)));
  if (Follow(file, document, kMostValues) != StreamEnd::kComplete)
    throw Error(fmt::format("{} {}", file.name, kDamagedText));
}

StreamEnd ReadSoundPart(const Input& file, const Pattern& document) {
  return Follow(file, document, UINT64_MAX);
}

void ReadPart(std::string_view text, const Pattern& part) {
  Follow({.source = MemorySource({text.begin(), text.end()})}, part, kMostValues);
}

std::set<std::string> OuterKeysOf(std::string_view text) {
  rapidjson::MemoryStream stream(text.data(), text.size());
  OuterKeyCollector collector;
  rapidjson::Reader().Parse(stream, collector);
  return collector.TakeKeys();
}

}  // namespace tracelode::json
