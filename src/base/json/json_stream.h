#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "base/io/inputs.h"
#include "base/json/json_limits.h"

// Reads JSON in one pass and without a tree, so that a large file takes no memory of its own.
namespace tracelode::json {

// A string, a number or a truth value. What a value is not, is empty.
struct Scalar {
  std::string_view text;  // As in the file, so perhaps not valid UTF-8. It lasts for one callback.
  std::optional<uint64_t> whole_number;
  double number = 0;
  bool is_number = false;
  bool is_text = false;
  bool is_object = false;
  bool is_array = false;
  std::optional<bool> truth;

  // The number × `scale`, bounded so that sums of a few cannot overflow.
  int64_t Scaled(double scale) const;
};

// Says which values of a document are wanted, and what to do with them. All others are skipped.
//
//   Pattern document;
//   document["samples"].Elements().on_value = [&](const Scalar& sample) { ... };
class Pattern {
 public:
  // Both add the pattern when it is first asked for. It stays where it is.
  Pattern& operator[](std::string_view key);
  Pattern& Elements();
  // For every member that has no pattern of its own. Its on_key says which one comes.
  Pattern& OtherMembers();
  // For a shape that holds itself. `elements` must outlive this.
  void SetElements(const Pattern& elements) { shared_elements_ = &elements; }

  // Null if that part is not wanted.
  const Pattern* EnterMember(std::string_view key) const;
  const Pattern* FindElements() const {
    return shared_elements_ != nullptr ? shared_elements_ : elements_.get();
  }

  std::function<void(const Scalar&)> on_value;  // For every value; for a container, at its start.
  // For an object or array of no fixed shape. It gets its JSON text. Nothing inside may be wanted.
  std::function<void(std::string_view)> on_text;
  // For a long array of nothing but whole numbers, which it gets in batches, several times faster.
  std::function<void(std::span<const uint64_t>)> on_whole_numbers;
  std::function<void()> on_object_end;
  std::function<void()> on_array_end;
  std::function<bool(std::string_view)> on_key;  // Returns whether that member is wanted.
  bool is_last_wanted = false;  // The document is not read beyond the end of this container.

 private:
  std::string key_;
  std::list<Pattern> members_;
  std::unique_ptr<Pattern> elements_;
  std::unique_ptr<Pattern> other_members_;
  const Pattern* shared_elements_ = nullptr;
};

// Throws an Error that names the file if it is damaged or beyond a limit.
void ReadStream(const Input& file, const Pattern& document, uint64_t largest_size = kLargestText);

// For a file of any size, of which the part before a cut or damage is of use.
StreamEnd ReadSoundPart(const Input& file, const Pattern& document);

// For what an on_text has been given, which is known to be within the limits.
void ReadPart(std::string_view text, const Pattern& part);

// The keys of the outer two levels, as "key", "key/inner" and, in a list of objects, "[]/inner".
// The text may be only the start of a document.
std::set<std::string> OuterKeysOf(std::string_view text);

}  // namespace tracelode::json
