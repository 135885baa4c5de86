#include "symbols/files/dwarf.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "base/containers/search.h"
#include "symbols/files/call_chain.h"
#include "symbols/files/dwarf_handle_posix.h"
#include "symbols/files/dwarf_names_posix.h"

namespace tracelode {
namespace {

bool IsCxx(int language) {
  return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
         language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

// Visits only the units, functions and inlined calls that hold a lookup.
class DwarfWalk {
 public:
  DwarfWalk(const DwarfInput& input, std::span<Lookup> lookups, Names& names)
      : input_(input), lookups_(lookups), names_(names), function_names_(names) {
    for (const ElfSection& section : input.elf.sections()) {
      if (section.is_code()) lowest_code_ = std::min(lowest_code_, section.address);
    }
  }

  // `described` differs from `unit` if the unit's entries are in a .dwo file.
  void NameUnit(Dwarf_Die unit, Dwarf_Die described) {
    chains_.clear();
    dead_end_ = 0;
    ForEachRange(unit, [&](uint64_t begin, uint64_t end) {
      for (Lookup& lookup : RowsBetween(lookups_, begin, end)) {
        if (!lookup.place.valid()) chains_.push_back({lookup.offset, &lookup});
      }
    });
    if (chains_.empty()) return;
    SortBy(chains_, &CallChain::offset);

    unit_ = unit;
    is_cxx_ = IsCxx(dwarf_srclang(&described));
    Dwarf_Attribute attribute;
    const char* folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
    folder_ = folder == nullptr ? "" : folder;
    paths_.clear();
    if (dwarf_getsrcfiles(&unit, &files_, nullptr) != 0) files_ = nullptr;
    FindFunctions(described, 0);

    for (CallChain& chain : chains_) {
      // Assembly code has lines, but no entries for its functions.
      if (chain.scope == 0) chain.function = input_.symbol_at(chain.offset);
      if (chain.function.valid() || chain.callers.valid()) {
        chain.Finish(LineAt(chain.offset), names_);
      }
    }
  }

 private:
  static constexpr int kDeepestEntry = 500;

  template <typename Visit>
  void ForEachRange(Dwarf_Die& entry, const Visit& visit) {
    const uint64_t module_base = input_.elf.base_address();
    Dwarf_Addr base = 0;
    Dwarf_Addr begin = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &begin, &end)) > 0;) {
      // Linkers move the description of a function that they discard to address zero.
      if (begin < lowest_code_ || begin < module_base) {
        dead_end_ = std::max(dead_end_, end);
      } else if (begin < end) {
        visit(begin - module_base, end - module_base);
      }
    }
  }

  template <typename Visit>
  static void ForEachChild(Dwarf_Die& parent, int depth, const Visit& visit) {
    Dwarf_Die child;
    if (depth > kDeepestEntry || dwarf_child(&parent, &child) != 0) return;
    do {
      visit(child, dwarf_tag(&child));
    } while (dwarf_siblingof(&child, &child) == 0);
  }

  // A function can be described inside a namespace, a type or another function.
  void FindFunctions(Dwarf_Die& parent, int depth) {
    ForEachChild(parent, depth, [&](Dwarf_Die& entry, int tag) {
      if (tag == DW_TAG_subprogram) {
        if (dwarf_hasattr(&entry, DW_AT_declaration) != 0) return;
        EnterFunction(entry, depth);
      } else if (tag != DW_TAG_namespace && tag != DW_TAG_module && tag != DW_TAG_class_type &&
                 tag != DW_TAG_structure_type && tag != DW_TAG_union_type &&
                 tag != DW_TAG_lexical_block) {
        return;
      }
      FindFunctions(entry, depth + 1);
    });
  }

  void EnterFunction(Dwarf_Die& function, int depth) {
    const uint64_t scope = ++scope_count_;
    bool is_hit = false;
    ForEachRange(function, [&](uint64_t begin, uint64_t end) {
      for (CallChain& chain : RowsBetween(std::span(chains_), begin, end)) {
        if (chain.scope != 0) continue;
        const DwarfNames::Name name = function_names_.Of(function);
        const StringIndex symbol =
            name.is_complete ? StringIndex() : input_.symbol_at(chain.offset).text;
        chain.function = {symbol.valid() ? symbol : name.text, name.definition,
                          input_.is_folded_at(chain.offset)};
        chain.scope = scope;
        is_hit = true;
      }
    });
    if (is_hit) FindInlinedCalls(function, scope, depth + 1);
  }

  void FindInlinedCalls(Dwarf_Die& parent, uint64_t caller, int depth) {
    ForEachChild(parent, depth, [&](Dwarf_Die& entry, int tag) {
      if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block) {
        FindInlinedCalls(entry, caller, depth + 1);
      }
      if (tag != DW_TAG_inlined_subroutine) return;
      const uint64_t scope = ++scope_count_;
      DwarfNames::Name callee;
      std::optional<SourceLine> call;
      ForEachRange(entry, [&](uint64_t begin, uint64_t end) {
        for (CallChain& chain : RowsBetween(std::span(chains_), begin, end)) {
          if (chain.scope != caller) continue;
          if (!call) {
            callee = function_names_.Of(entry);
            if (callee.lacks_definition && is_cxx_)
              callee.definition = DefinitionFromLines(entry, callee.text, depth);
            call = CallLine(entry);
          }
          chain.Enter({callee.text, callee.definition}, *call, names_);
          chain.scope = scope;
        }
      });
      if (call) FindInlinedCalls(entry, scope, depth + 1);
    });
  }

  // With -g1, Clang leaves an inlined function only its bare name, and GCC does that to a lambda.
  // The copies of a function can show different lines, so only a lambda is told by its line.
  // C is left alone, where this would part an inlined copy from the function's symbol.
  StringIndex DefinitionFromLines(Dwarf_Die& call, StringIndex name, int depth) {
    const SourceLine own = OwnLineIn(call, depth);
    if (!own.file.valid() || !names_.strings[name].starts_with("operator()")) return own.file;
    return names_.AddText(fmt::format("{}:{}", names_.strings[own.file], own.line));
  }

  // A line of the inlined function itself, and not of one that it calls.
  SourceLine OwnLineIn(Dwarf_Die& call, int depth) {
    constexpr uint64_t kLongestSearch = 64;
    SourceLine found;
    bool has_children = false;
    ForEachChild(call, depth + 1, [&](Dwarf_Die& entry, int tag) {
      has_children = true;
      if (found.line == 0 && tag == DW_TAG_inlined_subroutine) found = CallLine(entry);
    });
    if (has_children) return found.line == 0 ? SourceLine() : found;
    // From the end, since a range may begin with its caller's prologue. Clang gives line 0, with
    // any file, to an instruction that it has merged or moved.
    ForEachRange(call, [&](uint64_t begin, uint64_t end) {
      const uint64_t length = std::min(end - begin, kLongestSearch);
      for (uint64_t back = 1; back <= length && found.line == 0; ++back) found = LineAt(end - back);
    });
    return found.line == 0 ? SourceLine() : found;
  }

  SourceLine CallLine(Dwarf_Die& call) {
    Dwarf_Attribute attribute;
    Dwarf_Word line = 0;
    Dwarf_Word file = 0;
    dwarf_formudata(dwarf_attr(&call, DW_AT_call_line, &attribute), &line);
    const bool has_file =
        dwarf_formudata(dwarf_attr(&call, DW_AT_call_file, &attribute), &file) == 0;
    return {PathOf(has_file ? dwarf_filesrc(files_, file, nullptr, nullptr) : nullptr),
            static_cast<uint32_t>(line)};
  }

  SourceLine LineAt(uint64_t offset) {
    const uint64_t address = offset + input_.elf.base_address();
    // There, libdw mixes the lines of discarded functions with the real ones.
    if (address <= dead_end_) return {};
    Dwarf_Line* row = dwarf_getsrc_die(&unit_, address);
    int line = 0;
    if (row == nullptr || dwarf_lineno(row, &line) != 0) return {};
    return {PathOf(dwarf_linesrc(row, nullptr, nullptr)), static_cast<uint32_t>(line)};
  }

  StringIndex PathOf(const char* file) {
    if (file == nullptr) return {};
    StringIndex& path = paths_[reinterpret_cast<uintptr_t>(file)];
    if (!path.valid()) path = names_.AddText(WholeSourcePath(folder_, file));
    return path;
  }

  const DwarfInput& input_;
  std::span<Lookup> lookups_;
  Names& names_;
  DwarfNames function_names_;
  uint64_t lowest_code_ = UINT64_MAX;
  uint64_t scope_count_ = 0;

  // Of the current unit.
  Dwarf_Die unit_ = {};
  bool is_cxx_ = false;
  std::vector<CallChain> chains_;
  std::string_view folder_;
  Dwarf_Files* files_ = nullptr;
  HashMap<uintptr_t, StringIndex> paths_;
  uint64_t dead_end_ = 0;
};

}  // namespace

bool CanReadDwarf() {
  return true;
}

std::string NameFromDwarf(const DwarfInput& input, std::span<Lookup> lookups, Names& names) {
  const DwarfHandle shared(input.shared_file);
  const DwarfHandle dwarf(input.file);
  const auto damage = [] { return fmt::format("has damaged DWARF ({})", dwarf_errmsg(-1)); };
  if (dwarf.get() == nullptr || (input.shared_file.source && shared.get() == nullptr))
    return damage();
  if (shared.get() != nullptr) dwarf_setalt(dwarf.get(), shared.get());

  DwarfWalk walk(input, lookups, names);
  std::string failure;
  if (dwarf.lacks_a_section() || shared.lacks_a_section())
    failure = "has damaged DWARF (a compressed section cannot be expanded)";
  Dwarf_CU* cursor = nullptr;
  uint8_t type = 0;
  Dwarf_Die unit;
  Dwarf_Die split;
  int status = 0;
  while ((status = dwarf_get_units(dwarf.get(), cursor, &cursor, nullptr, &type, &unit, &split)) ==
         0) {
    if (type != DW_UT_compile && type != DW_UT_skeleton) continue;
    const bool is_split = type == DW_UT_skeleton;
    if (is_split && split.addr == nullptr) {
      // Its lines would be those of inlined functions that it no longer names.
      failure = "needs .dwo files that were not found, so it gave no lines for their code";
      continue;
    }
    walk.NameUnit(unit, is_split ? split : unit);
  }
  return status < 0 ? damage() : failure;
}

}  // namespace tracelode
