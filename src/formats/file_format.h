#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "formats/importers.h"

namespace tracelode {

// What a file seems to be, from its name and first bytes. Null if it is of no known format.
const Importer* GuessFormat(std::string_view path, Bytes head);

// A regular file, and not packed.
bool IsTlodeFile(const std::string& path);

// A regular file, perhaps compressed, of a format that holds all of one recording.
bool IsWholeRecording(const std::string& path);

// The path itself, unless it is a folder that perf wrote in place of a file.
std::string FileBehind(const std::string& path);

// By its content, or by its name if it is packed.
bool IsHeapSnapshotFile(const std::string& path);

// The file's format, or else a clause that names the file and says why it cannot be read.
std::variant<const Importer*, std::string> Identify(const Input& input);

}  // namespace tracelode
