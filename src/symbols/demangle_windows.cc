#include <cxxabi.h>
#include <windows.h>
// This one needs the types of the one above.
#include <dbghelp.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <mutex>

#include "symbols/demangle.h"

namespace tracelode::demanglers {

std::optional<std::string> Itanium(const std::string& symbol) {
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return name ? std::optional<std::string>(name.get()) : std::nullopt;
}

std::optional<std::string> Microsoft(const std::string& symbol) {
  static std::mutex dbghelp_is_single_threaded;
  const std::lock_guard lock(dbghelp_is_single_threaded);
  std::array<char, 16384> name{};
  const DWORD size =
      UnDecorateSymbolName(symbol.c_str(), name.data(), name.size(), UNDNAME_NAME_ONLY);
  return size == 0 ? std::nullopt : std::optional(std::string(name.data(), size));
}

// Windows has no library for these, and a PDB gives Rust's functions their plain names anyway.
std::optional<std::string> Rust(const std::string& /*symbol*/) {
  return std::nullopt;
}

}  // namespace tracelode::demanglers
