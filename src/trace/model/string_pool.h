#pragma once

#include <algorithm>
#include <string_view>

#include "base/containers/arena.h"
#include "base/containers/intern_table.h"
#include "base/text/url.h"
#include "base/text/utf8.h"
#include "trace/model/indexes.h"

namespace tracelode {

// Each distinct text once. The empty text has no index. Views stay valid as long as the pool.
// Every text of a trace passes through here, so this is where URLs lose their passwords.
class StringPool {
 public:
  StringIndex Intern(std::string_view text) {
    if (text.empty()) return {};
    const std::optional<std::string> safe = WithoutCredentials(text);
    if (safe) text = *safe;
    return table_.Intern(text,
                         [&] { return std::string_view(storage_.Copy(text).data(), text.size()); });
  }

  // Text of unknown encoding, as NarrowToUtf8() takes it.
  StringIndex InternNarrow(Bytes text) {
    const bool is_ascii =
        std::all_of(text.begin(), text.end(), [](uint8_t byte) { return byte < 0x80; });
    return is_ascii ? Intern(AsText(text)) : Intern(NarrowToUtf8(text));
  }

  std::string_view operator[](StringIndex index) const {
    return index.valid() ? table_[index] : std::string_view();
  }

  size_t size() const { return table_.size(); }

 private:
  Arena<char> storage_;
  InternTable<StringIndex, std::string_view> table_;
};

}  // namespace tracelode
