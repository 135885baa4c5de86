#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/archive/inflate.h"
#include "base/io/byte_source.h"
#include "base/io/progress.h"

namespace tracelode {

struct ZipMember {
  std::string path;  // With forward slashes. Untrusted: never use it to create a file.
  uint16_t method = 0;
  bool encrypted = false;
  std::optional<uint32_t> crc;
  SharedSource stored;  // As in the archive; short if the archive is.
};

struct ZipListing {
  std::vector<ZipMember> members;
  // False if the directory at the archive's end was missing or damaged, in which case the members
  // were found by walking the archive from its start.
  bool has_directory = true;
};

ZipListing ListZip(const SharedSource& archive);

// Why a member cannot be expanded, as in "is encrypted".
std::optional<std::string> WhyUnreadable(const ZipMember& member);

// Passes the content of a readable member to `sink`, and checks it against the stored checksum.
StreamEnd ExpandZipMember(const ZipMember& member, const ByteSink& sink, Progress& progress);

}  // namespace tracelode
