#pragma once

#include <optional>
#include <string_view>

#include "base/io/byte_reader.h"

// Recognises files by their first bytes.
namespace tracelode {

bool IsZip(Bytes head);
bool IsGzip(Bytes head);
bool IsXz(Bytes head);
bool IsZstd(Bytes head);
bool IsCabinet(Bytes head);

// What the file is, if it is packed in a way that Tracelode does not read: "a 7z archive".
std::optional<std::string_view> UnreadArchiveType(Bytes head);

// What a file that is often mistaken for a trace really is, such as "a web page".
std::optional<std::string_view> DescribeOtherFile(Bytes head);

}  // namespace tracelode
