#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "trace/trace.h"

namespace tracelode {

// Takes what is private out of a trace's texts.
class Scrubber {
 public:
  // Learns user and host names from wherever the trace gives one away, to remove them everywhere.
  explicit Scrubber(const Trace& trace);

  // Without URLs' hosts and queries, the folders of paths under a home, and those names.
  std::string Text(std::string_view text) const;
  // The same for a text that is one URL or path, whose query may hold any character.
  std::string Location(std::string_view location) const;
  // Only the file's name.
  std::string FileName(std::string_view path) const;

 private:
  struct PrivateWord {
    std::string word;  // In lower case.
    std::string_view stand_in;
  };

  void LearnFrom(std::string_view text);
  void LearnHost(std::string_view host);
  void Learn(std::string_view word, std::string_view stand_in);
  std::string WithoutHome(std::string_view text) const;
  std::string WithoutWords(std::string_view text) const;

  std::vector<std::string> home_prefixes_;                // In lower case, with forward slashes.
  HashMap<std::string, std::vector<PrivateWord>> words_;  // By their first run of letters.
};

}  // namespace tracelode
