#pragma once

#include <elfutils/libdw.h>

#include <string>
#include <vector>

#include "base/containers/hash.h"
#include "symbols/names.h"

namespace tracelode {

// `file` is as libdw gives it, and `folder` is its unit's.
std::string WholeSourcePath(std::string_view folder, std::string_view file);

// The names of the functions that DWARF entries stand for.
class DwarfNames {
 public:
  struct Name {
    StringIndex text;
    // From a mangled name, and so the same wherever the function is inlined or compiled.
    bool is_complete = false;
    StringIndex definition;
    // Other functions may have the same name, and the entry does not say where this one is.
    bool lacks_definition = false;
  };

  explicit DwarfNames(Names& names) : names_(names) {}

  // Of a subprogram or an inlined subroutine.
  Name Of(Dwarf_Die entry);

 private:
  Name Make(Dwarf_Die entry);
  StringIndex DefinitionOf(Dwarf_Die entry);
  // Outermost first.
  std::vector<Dwarf_Die> ScopesAround(Dwarf_Die declaration);
  const std::vector<Dwarf_Die>& ChildrenOf(Dwarf_Die parent);

  Names& names_;
  // Both by the entry's place in memory, which is unique also among several files.
  HashMap<uintptr_t, Name> known_;
  HashMap<uintptr_t, std::vector<Dwarf_Die>> children_;
  HashMap<std::string_view, StringIndex> demangled_;
};

}  // namespace tracelode
