#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tracelode {

// The source name of an ELF or Breakpad symbol: with its parameters if it is C++, but without its
// return type, and without the suffixes of the copies that compilers make, such as ".cold".
std::string Demangle(std::string_view symbol);

// The same for a PDB's public symbol or a PE file's export. Like the other names in a PDB, the
// result has no parameters. On x86, C names are decorated too.
std::string Undecorate(std::string_view symbol, bool is_x86);

// Whether the symbol encodes its scope.
bool IsMangled(std::string_view symbol);

// What the platform's demangling library does. Nothing if it cannot read the symbol.
namespace demanglers {
std::optional<std::string> Itanium(const std::string& symbol);
std::optional<std::string> Microsoft(const std::string& symbol);
std::optional<std::string> Rust(const std::string& symbol);
}  // namespace demanglers

}  // namespace tracelode
