#include "symbols/demangle.h"

#include <cxxabi.h>
#include <llvm/Demangle/Demangle.h>

#include <cstdlib>
#include <memory>

namespace tracelode::demanglers {
namespace {

std::optional<std::string> TakeAllocated(char* text) {
  const std::unique_ptr<char, decltype(&std::free)> owner(text, std::free);
  return text == nullptr ? std::nullopt : std::optional<std::string>(text);
}

// GCC mangles some dependent return types in a way that only its own demangler reads. That one
// cannot leave the type out, which ends at the last space before the parameters.
std::optional<std::string> AsGccHasIt(const std::string& symbol) {
  constexpr size_t kLongestSymbol = 1024;
  if (symbol.size() > kLongestSymbol) return std::nullopt;
  std::optional<std::string> text =
      TakeAllocated(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr));
  if (!text || text->find("operator") != std::string::npos) return text;
  int depth = 0;
  for (size_t position = text->rfind(')') + 1; position-- > 0;) {
    const char character = (*text)[position];
    if (character == ')' || character == '>') ++depth;
    if (character == '(' || character == '<') --depth;
    if (character == ' ' && depth == 0) return text->substr(position + 1);
  }
  return text;
}

}  // namespace

std::optional<std::string> Itanium(const std::string& symbol) {
  // Making one clears several kilobytes.
  thread_local llvm::ItaniumPartialDemangler demangler;
  const bool failed = demangler.partialDemangle(symbol.c_str());
  if (failed) return AsGccHasIt(symbol);
  std::optional<std::string> name = TakeAllocated(demangler.finishDemangle(nullptr, nullptr));
  if (name && demangler.isFunction()) {
    const std::string type =
        TakeAllocated(demangler.getFunctionReturnType(nullptr, nullptr)).value_or("") + " ";
    if (name->starts_with(type)) name->erase(0, type.size());
  }
  return name;
}

std::optional<std::string> Microsoft(const std::string& symbol) {
  const auto name_and_parameters = static_cast<llvm::MSDemangleFlags>(
      llvm::MSDF_NoAccessSpecifier | llvm::MSDF_NoCallingConvention | llvm::MSDF_NoReturnType |
      llvm::MSDF_NoMemberType | llvm::MSDF_NoVariableType);
  return TakeAllocated(llvm::microsoftDemangle(symbol, nullptr, nullptr, name_and_parameters));
}

std::optional<std::string> Rust(const std::string& symbol) {
  return TakeAllocated(llvm::rustDemangle(symbol));
}

}  // namespace tracelode::demanglers
