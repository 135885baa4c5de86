#pragma once

#include <cstdint>
#include <string>
#include <tuple>

#include "base/containers/intern_table.h"
#include "trace/model/heap_graph.h"

namespace tracelode {

using ClassIndex = Index<struct ClassTag>;
using KindIndex = Index<struct KindTag>;

// As DevTools groups objects. Constructors of one name are told apart by where they are defined.
struct ObjectClass {
  std::string name;
  uint32_t place = 0;
  bool is_internal = false;  // Of the engine, and not the program.

  auto Key() const { return std::tie(name, place); }
  bool operator==(const ObjectClass&) const = default;
};

// What a path calls an object. It is its class, except that each function is a kind of its own.
struct ObjectKind {
  enum class Role : uint8_t {
    kOrdinary,
    kClosure,
    kInternal,  // A part of the engine, which counts as a part of its owner.
    kDomNode,
    kDetached,
    kGlobal,  // The program's own root.
  };

  std::string name;
  uint32_t place = 0;
  Role role = Role::kOrdinary;
  ClassIndex object_class;

  auto Key() const { return std::tie(name, place); }
  bool operator==(const ObjectKind&) const = default;
};

struct ObjectKinds {
  InternTable<ClassIndex, ObjectClass> classes;
  InternTable<KindIndex, ObjectKind> kinds;
  Column<KindIndex> of_object;

  const ObjectKind& KindOf(uint32_t object) const { return kinds[of_object[object]]; }
  ClassIndex ClassOf(uint32_t object) const { return KindOf(object).object_class; }
};

ObjectKinds FindObjectKinds(const HeapGraph& graph);

}  // namespace tracelode
