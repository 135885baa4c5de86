#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/containers/hash.h"
#include "trace/model/trace.h"

namespace tracelode {

// Takes what is private out of a trace's texts.
class Scrubber {
 public:
  // Learns user and host names from wherever the trace gives one away, to remove them everywhere.
  explicit Scrubber(const Trace& trace);

  // Without URLs' hosts and queries, the folders of paths, and those names.
  std::string Text(std::string_view text);
  // The same for a text that is one URL or path, which may be relative. An engine's own URL stays.
  std::string Location(std::string_view location);
  // Only the file's name.
  std::string FileName(std::string_view path);
  // "NOUN 1", "NOUN 2" and so on, which tell texts apart without telling them.
  std::string Numbered(std::string_view noun, std::string_view text);

  // The names that were found outside paths and URLs too. One may also be an ordinary word.
  const std::set<std::string>& replaced_words() const { return replaced_words_; }

 private:
  struct PrivateWord {
    std::string word;  // In lower case.
    std::string_view stand_in;
  };

  void LearnFromUrls(std::string_view text);
  void LearnFromPaths(std::string_view text);
  void LearnHost(std::string_view host);
  void Learn(std::string_view word, std::string_view stand_in);
  std::string WithoutFolders(std::string_view text);
  std::string WithoutFolder(std::string_view path);
  std::string WithoutWords(std::string_view text);

  HashMap<std::string, HashMap<std::string, size_t>> numbers_;  // By noun and text.
  HashMap<std::string, std::vector<PrivateWord>> words_;        // By their first run of letters.
  std::set<std::string> replaced_words_;
};

}  // namespace tracelode
