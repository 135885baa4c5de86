#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/select/selection.h"
#include "analysis/transform/scrubber.h"
#include "trace/model/table_passes.h"

namespace tracelode {

// Copies rows from one trace to another. What a row refers to is copied when it is first needed, so
// the result holds nothing that its events do not.
class RowCopier {
 public:
  // `scrubber` may be null. `kept_markers` are globs for the names that it leaves.
  RowCopier(const Trace& from, const Selection& selection, Scrubber* scrubber,
            const std::vector<std::string>& kept_markers, Trace& to)
      : from_(from),
        selection_(selection),
        scrubber_(scrubber),
        kept_markers_(kept_markers),
        to_(to) {}

  // Returns the copy's position.
  template <typename Description>
  size_t Add(typename Description::Row row) {
    const bool has_public_name = scrubber_ == nullptr || HasPublicName(row);
    if constexpr (std::is_same_v<Description, schema::Markers>) {
      if (!has_public_name) row.provider = {};
    }
    Description::Columns(row, [&]<typename Role>(Role role, auto& cell) {
      if constexpr (std::is_same_v<Role, schema::Text>) {
        cell = CopyText(role, cell, has_public_name);
      } else if constexpr (std::is_same_v<Role, schema::Reference> ||
                           std::is_same_v<Role, schema::Fields> ||
                           std::is_same_v<Role, schema::Graph>) {
        cell = Copy(cell);
      }
    });
    return schema::AddRow<Description>(to_, row);
  }

  template <typename Key>
  Key Copy(Key key) {
    using Description = schema::TableOf<Key>;
    if (!key.valid() || HasCopied(key)) return copies_.Of<Description>().GetOrDefault(key);
    const Key copy(Add<Description>(SelectedPartOf(key)));
    return copies_.Of<Description>().GrowTo(key) = copy;
  }
  // As the site of blocks that were allocated outside the selection.
  SiteIndex CopyAsOutside(SiteIndex index);
  ModuleIndex Copy(ModuleIndex index);
  StackIndex Copy(StackIndex stack);
  FieldRange Copy(FieldRange fields);
  std::shared_ptr<const HeapGraph> Copy(const std::shared_ptr<const HeapGraph>& graph);

  template <typename Key>
  bool HasCopied(Key key) {
    return copies_.Of<schema::TableOf<Key>>().GetOrDefault(key).valid();
  }
  bool HasCopied(ModuleIndex module) { return modules_.GetOrDefault(module).valid(); }

 private:
  template <typename Description>
  struct Copies {};
  template <schema::HasKey Description>
  struct Copies<Description> : Table<typename Description::Key, typename Description::Key> {};

  // Whether an engine or Tracelode chose the row's name, which then tells nothing about the user.
  bool HasPublicName(const Thread& thread) const;
  bool HasPublicName(const Marker& marker) const;
  bool HasPublicName(const Heap& heap) const;
  bool HasPublicName(const Counter& counter) const;
  bool HasPublicName(const GraphSnapshot& snapshot) const;
  static bool HasPublicName(const auto& /*row*/) { return false; }

  // The row without what the selection leaves out of it.
  Process SelectedPartOf(ProcessIndex index) const;
  AllocationSite SelectedPartOf(SiteIndex index) const;
  template <typename Key>
  typename schema::TableOf<Key>::Row SelectedPartOf(Key key) const {
    return schema::TableOf<Key>::In(from_)[key];
  }

  JitFunctionIndex Copy(JitFunctionIndex index);
  FrameIndex Copy(FrameIndex index);
  // Scrubbing leaves out what these three copy.
  CodePieceIndex Copy(CodePieceIndex index);
  void CopyScript(JitFunctionIndex function, JitFunctionIndex copy);
  void CopyChecksum(ModuleIndex module, StringIndex file);
  PlaceIndex Copy(PlaceIndex innermost);
  StringIndex CopyText(const schema::Text& role, StringIndex text, bool has_public_name);
  StringIndex CopyText(StringIndex index,
                       std::string (Scrubber::*scrub)(std::string_view) = &Scrubber::Text);

  const Trace& from_;
  const Selection& selection_;
  Scrubber* scrubber_;
  const std::vector<std::string>& kept_markers_;
  Trace& to_;
  schema::PerTable<Copies> copies_;
  Table<ModuleIndex, ModuleIndex> modules_;
  Table<CodePieceIndex, CodePieceIndex> code_;
  Table<StringIndex, StringIndex> script_texts_;
  Table<FrameIndex, FrameIndex> frames_;
  Table<PlaceIndex, PlaceIndex> places_;
  Table<StackIndex, StackIndex> stacks_;
};

}  // namespace tracelode
