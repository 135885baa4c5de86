#include "symbols/files/dwarf_names_posix.h"

#include <dwarf.h>

#include "base/search.h"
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

}  // namespace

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
    return {text, true};
  }
  // GCC gives no mangled name to a function that other files cannot call.
  const std::string_view name = TextOf(entry, DW_AT_name);
  if (name.empty()) return {};
  return {names_.AddText(ScopeOf(DeclarationOf(entry)).append(name))};
}

std::string DwarfNames::ScopeOf(Dwarf_Die declaration) {
  constexpr int kDeepestScope = 64;
  std::string scopes;
  Dwarf_Die scope;
  if (dwarf_diecu(&declaration, &scope, nullptr, nullptr) == nullptr) return scopes;
  // Entries do not know their parents, so the way leads down from the unit.
  for (int depth = 0; depth < kDeepestScope; ++depth) {
    const Dwarf_Die* child = LastAtOrBefore(ChildrenOf(scope), PlaceOf(declaration), PlaceOf);
    if (child == nullptr || child->addr == declaration.addr) break;
    scope = *child;
    if (const std::string_view name = ScopeName(scope); !name.empty()) {
      scopes.append(name).append("::");
    }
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
