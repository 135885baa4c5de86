// The messages are those of Perfetto's debug_annotation.proto.
#include "formats/perfetto/annotations.h"

#include <bit>
#include <cmath>

#include "base/error.h"

namespace tracelode::perfetto {
namespace {

// The patterns that are followed are shallower.
constexpr int kDeepestAnnotation = 16;

json::Scalar WholeNumber(uint64_t bits, bool is_signed) {
  if (is_signed && static_cast<int64_t>(bits) < 0)
    return {.number = static_cast<double>(static_cast<int64_t>(bits)), .is_number = true};
  return {.whole_number = bits, .number = static_cast<double>(bits), .is_number = true};
}

json::Scalar RealNumber(uint64_t bits) {
  const auto number = std::bit_cast<double>(bits);
  return std::isfinite(number) ? json::Scalar{.number = number, .is_number = true} : json::Scalar();
}

void Pass(const json::Pattern& pattern, const json::Scalar& value) {
  if (pattern.on_value) pattern.on_value(value);
}

// The older form, of Chromium's TracedValue.
void FollowNestedValue(const Message& value, const json::Pattern& pattern, int depth) {
  enum Field : uint32_t {
    kKeys = 2,
    kMembers = 3,
    kElements = 4,
    kInt = 5,
    kDouble = 6,
    kBool = 7,
    kString = 8
  };
  if (depth > kDeepestAnnotation) return;
  if (value.Has(kInt)) return Pass(pattern, WholeNumber(value.Number(kInt), /*is_signed=*/true));
  if (value.Has(kDouble)) return Pass(pattern, RealNumber(value.Number(kDouble)));
  if (value.Has(kBool)) return Pass(pattern, {.truth = value.Number(kBool) != 0});
  if (value.Has(kString)) return Pass(pattern, {.text = value.Text(kString)});

  Pass(pattern, {.is_object = !value.Has(kElements), .is_array = value.Has(kElements)});
  if (value.Has(kElements)) {
    if (pattern.FindElements() == nullptr) return;
    for (const Message& element : value.Parts(kElements))
      FollowNestedValue(element, *pattern.FindElements(), depth + 1);
    return;
  }
  const std::vector<std::string_view> keys = value.Texts(kKeys);
  const std::vector<Message> members = value.Parts(kMembers);
  for (size_t i = 0; i < std::min(keys.size(), members.size()); ++i) {
    if (const json::Pattern* member = pattern.EnterMember(keys[i]))
      FollowNestedValue(members[i], *member, depth + 1);
  }
}

void FollowJsonText(Bytes text, const json::Pattern& pattern) {
  try {
    json::ReadSoundPart({.source = MemorySource({text.begin(), text.end()})}, pattern);
  } catch (const Error&) {
    return;  // It is nested beyond the limit, and the part before that has been followed.
  }
}

}  // namespace

void Annotations::Intern(const Message& interned) {
  enum Table : uint32_t { kNames = 3, kStrings = 29 };
  InternTexts(interned, kNames, names_);
  InternTexts(interned, kStrings, strings_);
}

void Annotations::Follow(const Message& annotation, const json::Pattern& object, int depth) const {
  enum Field : uint32_t { kNameId = 1, kName = 10 };
  const std::string_view key = annotation.Has(kName)
                                   ? annotation.Text(kName)
                                   : InternedText(names_, annotation.Number(kNameId));
  if (const json::Pattern* member = object.EnterMember(key))
    FollowValue(annotation, *member, depth);
}

void Annotations::FollowValue(const Message& annotation, const json::Pattern& pattern,
                              int depth) const {
  enum Field : uint32_t {
    kBool = 2,
    kUnsigned = 3,
    kSigned = 4,
    kDouble = 5,
    kString = 6,
    kNested = 8,
    kJson = 9,
    kMembers = 11,
    kElements = 12,
    kStringId = 17
  };
  if (depth > kDeepestAnnotation) return;
  if (annotation.Has(kMembers)) {
    Pass(pattern, {.is_object = true});
    for (const Message& member : annotation.Parts(kMembers)) Follow(member, pattern, depth + 1);
  } else if (annotation.Has(kElements)) {
    Pass(pattern, {.is_array = true});
    if (pattern.FindElements() == nullptr) return;
    for (const Message& element : annotation.Parts(kElements))
      FollowValue(element, *pattern.FindElements(), depth + 1);
  } else if (annotation.Has(kNested)) {
    FollowNestedValue(annotation.Part(kNested), pattern, depth);
  } else if (annotation.Has(kJson)) {
    FollowJsonText(annotation.BytesOf(kJson), pattern);
  } else if (annotation.Has(kBool)) {
    Pass(pattern, {.truth = annotation.Number(kBool) != 0});
  } else if (annotation.Has(kUnsigned)) {
    Pass(pattern, WholeNumber(annotation.Number(kUnsigned), /*is_signed=*/false));
  } else if (annotation.Has(kSigned)) {
    Pass(pattern, WholeNumber(annotation.Number(kSigned), /*is_signed=*/true));
  } else if (annotation.Has(kDouble)) {
    Pass(pattern, RealNumber(annotation.Number(kDouble)));
  } else if (annotation.Has(kStringId)) {
    Pass(pattern, {.text = InternedText(strings_, annotation.Number(kStringId))});
  } else {
    Pass(pattern, {.text = annotation.Text(kString)});
  }
}

void InternTexts(const Message& interned, uint32_t table, HashMap<uint64_t, std::string>& texts) {
  enum Field : uint32_t { kId = 1, kText = 2 };
  for (const Message& entry : interned.Parts(table)) texts[entry.Number(kId)] = entry.Text(kText);
}

std::string_view InternedText(const HashMap<uint64_t, std::string>& texts, uint64_t id) {
  const auto found = texts.find(id);
  return found == texts.end() ? std::string_view() : found->second;
}

}  // namespace tracelode::perfetto
