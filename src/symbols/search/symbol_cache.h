#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <utility>

#include "base/io/byte_source.h"

namespace tracelode {

// Downloaded symbol files, laid out as a symbol store, and the files that servers do not have.
// A file appears under its name only once it is whole, so processes can share a cache unlocked.
class SymbolCache {
 public:
  // With an empty folder it keeps nothing.
  explicit SymbolCache(std::string folder) : folder_(std::move(folder)) {}

  // $TRACELODE_SYMBOL_CACHE, or a folder in the user's cache.
  static std::string UsualFolder();

  // Empty if it is not there.
  std::string Find(const std::string& store_path) const;
  // Throws an Error.
  void Keep(const std::string& store_path, const ByteSource& content) const;

  // What was noted when the server last failed to have the file, within `lifetime`.
  std::optional<std::string> RecentMiss(const std::string& url,
                                        std::chrono::seconds lifetime) const;
  void NoteMiss(const std::string& url, const std::string& note) const;

 private:
  std::string PathOf(const std::string& store_path) const { return folder_ + "/" + store_path; }

  std::string folder_;
};

}  // namespace tracelode
