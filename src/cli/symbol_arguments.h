#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/io/progress.h"
#include "cli/command.h"
#include "symbols/search/symbol_path.h"

namespace tracelode::cli {

// Where to look for symbols, which every command that names code takes in the same way.
class SymbolArguments {
 public:
  explicit SymbolArguments(bool is_for_recording = false) : is_for_recording_(is_for_recording) {}

  void AddOptionsTo(std::vector<Option>& options);

  bool names_locations() const { return !locations_.empty(); }
  // `inputs` are the files being read. Throws an Error if an argument is wrong.
  SymbolRequest Request(const std::vector<std::string>& inputs) const;
  SymbolPath Path(const std::vector<std::string>& inputs, Progress& progress) const {
    return MakeSymbolPath(Request(inputs), progress);
  }

 private:
  bool is_for_recording_;
  std::vector<std::string> locations_;
  std::optional<std::string> timeout_;
};

}  // namespace tracelode::cli
