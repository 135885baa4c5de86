#include "symbols/sources/source_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text/paths.h"
#include "base/text/text.h"
#include "base/text/text_encoding.h"
#include "base/text/utf8.h"
#include "symbols/search/folder_source.h"
#include "symbols/search/wanted_file.h"
#include "trace/model/program_text.h"

namespace tracelode {
namespace {

// In the order of DigestKind.
constexpr auto kDigestNames = std::to_array<std::string_view>({"md5", "sha1", "sha256"});

std::string WithLineEnds(std::string_view text, std::string_view line_end) {
  std::string changed;
  for (const std::string_view line : SplitSourceLines(text)) changed.append(line).append(line_end);
  if (!changed.empty() && !text.ends_with('\n')) changed.resize(changed.size() - line_end.size());
  return changed;
}

}  // namespace

bool IsSourceName(std::string_view path) {
  constexpr auto kExtensions = std::to_array<std::string_view>(
      {"ada", "adb", "asm",  "c",   "c++", "cc",    "cjs",    "coffee", "cpp", "cs",
       "cts", "cu",  "cxx",  "d",   "f",   "f90",   "go",     "h",      "hh",  "hpp",
       "hs",  "htm", "html", "hxx", "inc", "inl",   "ipp",    "js",     "jsx", "m",
       "mjs", "ml",  "mm",   "mts", "nim", "pas",   "pyx",    "rs",     "s",   "tcc",
       "ts",  "tsx", "vue",  "zig", "kt",  "swift", "svelte", "java",   "py",  "scala"});
  const std::string_view name = BaseName(path);
  const size_t dot = name.rfind('.');
  return dot != std::string_view::npos &&
         std::count(kExtensions.begin(), kExtensions.end(), AsciiLower(name.substr(dot + 1))) > 0;
}

std::string LocalPathOf(std::string_view file) {
  const std::vector<std::string> paths = WantedScript(file).own_paths;
  return !paths.empty() && IsOnThisMachine(paths.front()) ? paths.front() : "";
}

std::optional<std::string> ReadSourceBytes(const ByteSource& file) {
  if (file.size() > ProgramText::kLargestSource) return std::nullopt;
  return std::string(AsText(file.Read(0, file.size())));
}

std::string DecodeSource(std::string_view bytes) {
  return NarrowToUtf8(AsUtf8(MemorySource({bytes.begin(), bytes.end()}))->Read(0, UINT64_MAX));
}

std::vector<std::string_view> SplitSourceLines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    std::string_view line = TakeUntil(text, '\n');
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines.push_back(line);
  }
  return lines;
}

std::string ChecksumText(DigestKind kind, Bytes digest) {
  return fmt::format("{}:{}", kDigestNames[static_cast<size_t>(kind)], HexOf(digest));
}

std::string ChecksumOf(std::string_view bytes, DigestKind kind) {
  return ChecksumText(kind, DigestOf(kind, AsBytes(bytes)));
}

bool HasChecksum(std::string_view bytes, std::string_view checksum) {
  const auto* const name =
      std::find(kDigestNames.begin(), kDigestNames.end(), checksum.substr(0, checksum.find(':')));
  if (name == kDigestNames.end()) return false;
  const auto kind = static_cast<DigestKind>(name - kDigestNames.begin());
  return ChecksumOf(bytes, kind) == checksum ||
         ChecksumOf(WithLineEnds(bytes, "\n"), kind) == checksum ||
         ChecksumOf(WithLineEnds(bytes, "\r\n"), kind) == checksum;
}

}  // namespace tracelode
