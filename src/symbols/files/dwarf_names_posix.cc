#include "symbols/files/dwarf_names_posix.h"

#include <dwarf.h>
#include <fmt/core.h>

#include <filesystem>

#include "base/containers/search.h"
#include "symbols/demangle.h"

namespace tracelode {
namespace {

uintptr_t PlaceOf(const Dwarf_Die& entry) {
  return reinterpret_cast<uintptr_t>(entry.addr);
}

bool Follow(Dwarf_Die& entry, int reference) {
  Dwarf_Attribute attribute;
  Dwarf_Die target;
  if (dwarf_formref_die(dwarf_attr(&entry, reference, &attribute), &target) == nullptr)
    return false;
  entry = target;
  return true;
}

Dwarf_Die DeclarationOf(Dwarf_Die entry) {
  constexpr int kLongestChain = 8;
  for (int link = 0; link < kLongestChain; ++link) {
    if (!Follow(entry, DW_AT_abstract_origin) && !Follow(entry, DW_AT_specification)) break;
  }
  return entry;
}

std::string_view TextOf(Dwarf_Die& entry, int name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
  return text == nullptr ? "" : text;
}

// Empty for an entry that adds nothing to the names inside it.
std::string_view ScopeName(Dwarf_Die& scope) {
  const std::string_view name = TextOf(scope, DW_AT_name);
  switch (dwarf_tag(&scope)) {
    case DW_TAG_namespace:
      return name.empty() ? "(anonymous namespace)" : name;
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
      return name.empty() ? "(unnamed type)" : name;
    case DW_TAG_subprogram:
      return name;
    default:
      return "";
  }
}

// dwarf_decl_file() refuses the file with the number 0, which DWARF 5 uses.
std::string DeclaredFileOf(Dwarf_Die& entry) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  Dwarf_Die unit;
  Dwarf_Files* files = nullptr;
  if (dwarf_formudata(dwarf_attr_integrate(&entry, DW_AT_decl_file, &attribute), &number) != 0 ||
      dwarf_cu_die(attribute.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) ==
          nullptr ||
      dwarf_getsrcfiles(&unit, &files, nullptr) != 0) {
    return "";
  }
  const char* file = dwarf_filesrc(files, number, nullptr, nullptr);
  return file == nullptr ? "" : WholeSourcePath(TextOf(unit, DW_AT_comp_dir), file);
}

}  // namespace

std::string WholeSourcePath(std::string_view folder, std::string_view file) {
  // libdw has put the unit's folder before some names already.
  const bool is_whole = file.starts_with(folder) && file.substr(folder.size()).starts_with('/');
  return (std::filesystem::path(is_whole ? "" : folder) / file).lexically_normal();
}

DwarfNames::Name DwarfNames::Of(Dwarf_Die entry) {
  Follow(entry, DW_AT_abstract_origin);  // All the inlined copies of a function share this.
  if (const auto known = known_.find(PlaceOf(entry)); known != known_.end()) return known->second;
  return known_[PlaceOf(entry)] = Make(entry);
}

DwarfNames::Name DwarfNames::Make(Dwarf_Die entry) {
  std::string_view linked = TextOf(entry, DW_AT_linkage_name);
  if (linked.empty()) linked = TextOf(entry, DW_AT_MIPS_linkage_name);
  if (IsMangled(linked)) {
    // Every unit that uses a function of a header describes it again.
    StringIndex& text = demangled_[linked];
    if (!text.valid()) text = names_.AddText(Demangle(linked));
    return {text, true, DefinitionOf(entry)};
  }
  // GCC gives no mangled name to a function that other files cannot call.
  const std::string_view name = TextOf(entry, DW_AT_name);
  if (name.empty()) return {};
  std::string text;
  for (Dwarf_Die& scope : ScopesAround(DeclarationOf(entry))) {
    if (const std::string_view outer = ScopeName(scope); !outer.empty())
      text.append(outer).append("::");
  }
  const StringIndex definition = DefinitionOf(entry);
  return {names_.AddText(text.append(name)), false, definition,
          !definition.valid() && dwarf_hasattr_integrate(&entry, DW_AT_external) == 0};
}

StringIndex DwarfNames::DefinitionOf(Dwarf_Die entry) {
  if (dwarf_hasattr_integrate(&entry, DW_AT_external) != 0) return {};
  // GCC places a lambda's type, but not its function. One line can hold several.
  const bool is_lambda = dwarf_hasattr_integrate(&entry, DW_AT_decl_line) == 0;
  if (is_lambda) {
    const std::vector<Dwarf_Die> scopes = ScopesAround(DeclarationOf(entry));
    if (scopes.empty()) return {};
    entry = scopes.back();
  }
  const std::string file = DeclaredFileOf(entry);
  int line = 0;
  int column = 0;
  if (file.empty() || dwarf_decl_line(&entry, &line) != 0) return {};
  if (is_lambda && dwarf_decl_column(&entry, &column) == 0)
    return names_.AddText(fmt::format("{}:{}:{}", file, line, column));
  return names_.AddText(fmt::format("{}:{}", file, line));
}

std::vector<Dwarf_Die> DwarfNames::ScopesAround(Dwarf_Die declaration) {
  constexpr size_t kDeepestScope = 64;
  std::vector<Dwarf_Die> scopes;
  Dwarf_Die scope;
  if (dwarf_diecu(&declaration, &scope, nullptr, nullptr) == nullptr) return scopes;
  // Entries do not know their parents, so the way leads down from the unit.
  while (scopes.size() < kDeepestScope) {
    const Dwarf_Die* child = LastAtOrBefore(ChildrenOf(scope), PlaceOf(declaration), PlaceOf);
    if (child == nullptr || child->addr == declaration.addr) break;
    scope = scopes.emplace_back(*child);
  }
  return scopes;
}

const std::vector<Dwarf_Die>& DwarfNames::ChildrenOf(Dwarf_Die parent) {
  auto [children, is_new] = children_.try_emplace(PlaceOf(parent));
  Dwarf_Die child;
  if (is_new && dwarf_child(&parent, &child) == 0) {
    do {
      children.value().push_back(child);
    } while (dwarf_siblingof(&child, &child) == 0);
  }
  return children->second;
}

}  // namespace tracelode
