#include "symbols/search/symbol_cache.h"

#include <fmt/core.h>

#include <chrono>
#include <filesystem>
#include <vector>

#include "base/containers/fingerprint.h"
#include "base/error.h"
#include "base/io/output.h"
#include "base/os/system.h"
#include "base/text/paths.h"

namespace tracelode {
namespace {

std::string MissPath(const std::string& url) {
  const Fingerprint digest = FingerprintOf(AsBytes(url));
  return fmt::format("misses/{:016x}{:08x}", uint64_t{digest.low}, uint32_t{digest.high});
}

}  // namespace

std::string SymbolCache::UsualFolder() {
  std::string chosen = EnvironmentValue("TRACELODE_SYMBOL_CACHE");
  if (!chosen.empty()) return chosen;
  const std::string caches = UserCacheFolder();
  return caches.empty() ? "" : caches + "/tracelode/symbols";
}

std::string SymbolCache::Find(const std::string& store_path) const {
  return !folder_.empty() && IsRegularFile(PathOf(store_path)) ? PathOf(store_path) : "";
}

void SymbolCache::Keep(const std::string& store_path, const ByteSource& content) const {
  if (folder_.empty()) return;
  std::error_code ignored;  // Writing the file reports it.
  std::filesystem::create_directories(AsPath(PathOf(store_path)).parent_path(), ignored);
  FileOutput file(PathOf(store_path));
  ForEachPiece(content, [&](Bytes piece) { file.Write(AsText(piece)); });
  file.Commit();
}

std::optional<std::string> SymbolCache::RecentMiss(const std::string& url,
                                                   std::chrono::seconds lifetime) const {
  const std::string path = Find(MissPath(url));
  if (path.empty()) return std::nullopt;
  std::error_code error;
  const auto written = std::filesystem::last_write_time(AsPath(path), error);
  const auto age = std::filesystem::file_time_type::clock::now() - written;
  if (error || std::chrono::abs(age) > lifetime) return std::nullopt;
  try {
    return OpenSource(path)->ReadText(0);
  } catch (const Error&) {
    return std::nullopt;  // The user has just emptied the cache.
  }
}

void SymbolCache::NoteMiss(const std::string& url, const std::string& note) const {
  try {
    Keep(MissPath(url), *MemorySource({note.begin(), note.end()}));
  } catch (const Error&) {
    // The only loss is that the server will be asked again.
  }
}

}  // namespace tracelode
