#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/io/byte_source.h"
#include "base/os/digest.h"

// Reading source files, and telling one version of a file from another.
namespace tracelode {

// Whether it has the extension of a programming language.
bool IsSourceName(std::string_view path);

// The absolute path that a symbol's file or a script's URL names on this machine, or nothing.
std::string LocalPathOf(std::string_view file);

// Nothing if it is larger than ProgramText::kLargestSource.
std::optional<std::string> ReadSourceBytes(const ByteSource& file);
// As UTF-8, from any encoding in which compilers take it.
std::string DecodeSource(std::string_view bytes);
// Without their line ends.
std::vector<std::string_view> SplitSourceLines(std::string_view text);

// "ALGORITHM:HEX"
std::string ChecksumText(DigestKind kind, Bytes digest);
std::string ChecksumOf(std::string_view bytes, DigestKind kind = DigestKind::kSha256);
// A checkout on another system may have other line ends, and is still the same version.
bool HasChecksum(std::string_view bytes, std::string_view checksum);

}  // namespace tracelode
