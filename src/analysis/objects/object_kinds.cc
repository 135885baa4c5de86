#include "analysis/objects/object_kinds.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/containers/hash.h"
#include "trace/code/jit_name.h"
#include "trace/engines/graph_texts.h"

namespace tracelode {
namespace {

using Role = ObjectKind::Role;

bool HasOwnName(ObjectType type) {
  return type == ObjectType::kObject || type == ObjectType::kNative ||
         type == ObjectType::kClosure || type == ObjectType::kSynthetic;
}

bool IsInternalName(std::string_view name) {
  constexpr auto kPrefixes = std::to_array<std::string_view>(
      {"system / ", "blink::", "cppgc::", "InternalNode", "V8Event", "(GC roots)"});
  return name.empty() || name == "EventListener" || name == "EventHandlerNonNull" ||
         std::any_of(kPrefixes.begin(), kPrefixes.end(),
                     [&](std::string_view prefix) { return name.starts_with(prefix); });
}

std::string ClassNameOf(ObjectType type, std::string_view name, bool is_detached) {
  if (type == ObjectType::kHidden) return "(system)";
  if (type == ObjectType::kCode) return "(compiled code)";
  if (type == ObjectType::kClosure) return "Function";
  if (type == ObjectType::kRegExp) return "RegExp";
  if (type != ObjectType::kObject && type != ObjectType::kNative)
    return fmt::format("({})", NameOf(type));
  if (name.starts_with("system / Context / ")) return "system / Context";
  if (name.ends_with(" / ")) name.remove_suffix(3);
  const bool needs_prefix = is_detached && !name.starts_with("Detached ");
  return (needs_prefix ? "Detached " : "") + WithoutAttributes(name);
}

Role RoleOf(ObjectType type, std::string_view name, bool is_detached) {
  if (type == ObjectType::kHidden || type == ObjectType::kArray || type == ObjectType::kShape)
    return Role::kInternal;
  if (type == ObjectType::kClosure) return Role::kClosure;
  if (!HasOwnName(type)) return Role::kOrdinary;
  if (IsInternalName(name)) return Role::kInternal;
  if (is_detached) return Role::kDetached;
  // Blink's object, since V8's global object does not tell whether its frame has been removed.
  if (type == ObjectType::kNative && name.starts_with("Window /")) return Role::kGlobal;
  const bool is_dom = type == ObjectType::kNative && (name.starts_with('<') || name == "Text");
  return is_dom ? Role::kDomNode : Role::kOrdinary;
}

ObjectKind MakeKind(const HeapGraph& graph, uint32_t object, ObjectKinds& known) {
  const ObjectType type = graph.type[object];
  const std::string_view name = graph.NameAt(object);
  const bool is_detached = graph.is_detached[object] != 0;
  if (type == ObjectType::kClosure && name == kMainScriptHolder) {
    const std::string holder = "(the main script's top level)";
    return {.name = holder,
            .role = Role::kGlobal,
            .object_class = known.classes.Intern({.name = holder, .is_internal = true})};
  }
  const Role role = RoleOf(type, name, is_detached);
  const ObjectClass object_class = {
      .name = ClassNameOf(type, name, is_detached),
      .place = type == ObjectType::kObject ? graph.place[object] : 0,
      .is_internal =
          role == Role::kInternal && (type == ObjectType::kObject || type == ObjectType::kNative)};
  ObjectKind kind = {object_class.name, object_class.place, role,
                     known.classes.Intern(object_class)};
  if (type == ObjectType::kSynthetic) kind.name = name;
  if (type == ObjectType::kClosure) {
    kind.name = name.empty() ? kAnonymousFunction : name;
    kind.place = graph.place[object];
  }
  return kind;
}

}  // namespace

ObjectKinds FindObjectKinds(const HeapGraph& graph) {
  ObjectKinds found;
  found.of_object.reserve(graph.size());
  HashMap<std::tuple<ObjectType, uint8_t, uint32_t, uint32_t>, KindIndex> known;
  for (uint32_t object = 0; object < graph.size(); ++object) {
    const ObjectType type = graph.type[object];
    KindIndex& kind = known[{type, graph.is_detached[object],
                             HasOwnName(type) ? graph.name[object] : 0, graph.place[object]}];
    if (!kind.valid()) kind = found.kinds.Intern(MakeKind(graph, object, found));
    found.of_object.push_back(kind);
  }
  return found;
}

}  // namespace tracelode
