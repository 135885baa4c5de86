#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "record/request.h"

namespace tracelode::record {

// A command that is about to run. Each runtime's file changes it so that the runtime reports its
// code.
struct Launch {
  std::string program;  // The path that the first word stands for.
  std::vector<std::string> words;
  std::map<std::string, std::string> environment;
  std::vector<int> descriptors;        // It gets them as 3, 4 and so on.
  std::string folder;                  // For files that last as long as the recording.
  std::vector<std::string> additions;  // To tell the user.
  int output = -1;                     // A descriptor for both its outputs, in place of ours.
  bool ends_with_recorder = false;
  // Where the program's own words begin. It is later if another program runs it, as env does.
  size_t flag_position = 1;

  // While it lasts, additions that concern only a program which may never run are not listed.
  class Quiet {
   public:
    Quiet(Launch& launch, bool is_quiet)
        : additions_(launch.additions), kept_(is_quiet ? additions_.size() : SIZE_MAX) {}
    Quiet(const Quiet&) = delete;
    Quiet& operator=(const Quiet&) = delete;
    ~Quiet() { additions_.resize(std::min(kept_, additions_.size())); }

   private:
    std::vector<std::string>& additions_;
    size_t kept_;
  };

  // Throws an Error if there is no such program.
  static Launch Of(const std::vector<std::string>& command);

  std::string DescribeAdditions() const;

  std::span<std::string> OwnWords() { return std::span(words).subspan(flag_position); }
  // Whether the user gave the flag, with or without "=VALUE".
  bool HasFlag(std::string_view name) const;
  bool HasFlags(const std::vector<std::string>& names) const;
  void AddFlags(const std::vector<std::string>& flags);
  // Puts `values` before the user's own in the last "NAME=…", which is the one that counts.
  void MergeFlag(const std::string& name, const std::string& values, char separator);

  // Leaves the user's own value.
  void SetVariable(const std::string& name, const std::string& value);
  void ReplaceVariable(const std::string& name, const std::string& value);
  // These two put `values` before the user's own, and after them.
  void MergeVariable(const std::string& name, const std::string& values, char separator);
  void AppendToVariable(const std::string& name, const std::string& values, char separator);

  // Returns the path.
  std::string AddFile(const std::string& name, std::string_view content) const;
  std::string AddFolder(const std::string& name) const;
};

}  // namespace tracelode::record
