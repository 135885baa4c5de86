#pragma once

#include <optional>
#include <string_view>

#include "base/byte_reader.h"

// Recognises files by their first bytes.
namespace tracelode {

bool IsZip(Bytes head);
bool IsGzip(Bytes head);

// The name of an archive or compression format that Tracelode does not unpack, such as "7z".
std::optional<std::string_view> UnreadArchiveType(Bytes head);

// What a file that is often mistaken for a trace really is, such as "a web page".
std::optional<std::string_view> DescribeOtherFile(Bytes head);

}  // namespace tracelode
