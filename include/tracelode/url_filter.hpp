// For hosts that have no regular expressions of their own. It is apart because <regex> is large.
#ifndef TRACELODE_URL_FILTER_HPP_
#define TRACELODE_URL_FILTER_HPP_

#include <algorithm>
#include <regex>
#include <string>
#include <vector>

#include "tracelode/tracelode.h"

namespace tracelode {
inline namespace helpers {

// A copy of a state's URL filters, read as ECMAScript patterns.
class UrlFilter {
 public:
  UrlFilter() = default;
  explicit UrlFilter(const tracelode_state& state) {
    try {
      for (size_t i = 0; i < state.url_filter_count; ++i)
        patterns_.emplace_back(state.url_filters[i]);
    } catch (const std::regex_error&) {
      patterns_.clear();  // Too many names are better than none.
    }
  }

  // Whether the page at `url` should report.
  bool Matches(const std::string& url) const {
    // std::regex recurses for each character.
    constexpr size_t kLongestUrl = 2048;
    const auto matches = [&](const std::regex& pattern) { return std::regex_match(url, pattern); };
    return patterns_.empty() || url.size() > kLongestUrl ||
           std::any_of(patterns_.begin(), patterns_.end(), matches);
  }

 private:
  std::vector<std::regex> patterns_;
};

}  // namespace helpers
}  // namespace tracelode

#endif  // TRACELODE_URL_FILTER_HPP_
