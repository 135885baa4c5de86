#include "trace/engines/graph_texts.h"

#include <algorithm>
#include <utility>

#include "base/text/text.h"

namespace tracelode {
namespace {

bool IsNamedByItsValue(ObjectType type) {
  return type == ObjectType::kString || type == ObjectType::kConcatenatedString ||
         type == ObjectType::kSlicedString || type == ObjectType::kRegExp ||
         type == ObjectType::kSymbol || type == ObjectType::kBigInt || type == ObjectType::kNumber;
}

// An identifier or an event's type does, and an address, a path, a token or a sentence does not.
bool LooksLikeCode(std::string_view property) {
  constexpr size_t kLongestName = 48;
  constexpr int kMostDigits = 3;
  TakePrefix(property, "get ") || TakePrefix(property, "set ");
  if (TakePrefix(property, "<symbol ") && !property.empty()) property.remove_suffix(1);
  const auto is_digit = [](char character) { return character >= '0' && character <= '9'; };
  const auto is_usual = [](char character) {
    return IsAsciiAlphanumeric(character) ||
           std::string_view("_$#:-").find(character) != std::string_view::npos;
  };
  return property.size() <= kLongestName &&
         std::all_of(property.begin(), property.end(), is_usual) &&
         std::count_if(property.begin(), property.end(), is_digit) <= kMostDigits;
}

// Moves the names that have one use to a new list, each when it is first needed.
template <typename Filter>
class NameMover {
 public:
  NameMover(const TextList& from, TextList& to, Filter filter)
      : from_(from), to_(to), filter_(std::move(filter)), moved_(from.size(), kNotMoved) {}

  void Move(uint32_t& name) {
    if (moved_[name] == kNotMoved) {
      const std::string text = filter_(from_[name]);
      moved_[name] = text.empty() ? 0 : to_.Add(text);
    }
    name = moved_[name];
  }

 private:
  static constexpr uint32_t kNotMoved = UINT32_MAX;

  const TextList& from_;
  TextList& to_;
  Filter filter_;
  Column<uint32_t> moved_;
};

std::string Filtered(const std::function<std::string(std::string_view)>& filter,
                     std::string_view text) {
  // Such a URL is the script itself.
  for (const std::string_view start : {"data:text/", "data:application/"}) {
    if (const size_t url = text.find(start); url != std::string_view::npos)
      text = text.substr(0, url + std::string_view("data:").size());
  }
  return filter && !text.empty() ? filter(text) : std::string(text);
}

}  // namespace

std::string WithoutAttributes(std::string_view object_name) {
  const size_t tag = object_name.starts_with("Detached <") ? object_name.find('<') : 0;
  const size_t space = object_name.find(' ', tag);
  if (!object_name.substr(tag).starts_with('<') || space == std::string_view::npos)
    return std::string(object_name);
  return std::string(object_name.substr(0, space)) + '>';
}

bool IsDictionary(const HeapGraph& graph, uint32_t object) {
  constexpr uint32_t kMostFields = 64;
  return graph.first_edge[object + 1] - graph.first_edge[object] > kMostFields &&
         graph.NameAt(object) == "Object";
}

void RemoveProgramData(HeapGraph& graph, const GraphTextFilters& filters) {
  TextList kept;
  kept.Add("");
  NameMover code(graph.names, kept, [&](std::string_view text) {
    return Filtered(filters.code, WithoutAttributes(text));
  });
  NameMover properties(graph.names, kept, [&](std::string_view text) {
    return LooksLikeCode(text) ? Filtered(filters.property, text) : std::string();
  });
  for (uint32_t object = 0; object < graph.size(); ++object) {
    const bool has_keys = IsDictionary(graph, object);
    for (uint32_t edge = graph.first_edge[object]; edge < graph.first_edge[object + 1]; ++edge) {
      const EdgeType type = graph.edge_type[edge];
      uint32_t& label = graph.edge_label[edge];
      if (type == EdgeType::kProperty && has_keys) {
        label = 0;
      } else if (type == EdgeType::kElement && graph.type[object] == ObjectType::kObject) {
        // A sparse index is a key, such as an account's number.
        if (label > graph.first_edge[object + 1] - graph.first_edge[object])
          label = HeapGraph::kRemovedIndex;
      } else if (type == EdgeType::kProperty || type == EdgeType::kListener) {
        properties.Move(label);
      } else if (!IsNumbered(type)) {
        code.Move(label);
      }
    }
    if (IsNamedByItsValue(graph.type[object])) graph.name[object] = 0;
    // Symbol.toStringTag and computed keys can give an object or a function any text for a name.
    const std::string_view name = graph.NameAt(object);
    if (graph.type[object] != ObjectType::kNative && name.find('@') != std::string_view::npos &&
        name.find('/') == std::string_view::npos)
      graph.name[object] = 0;
    code.Move(graph.name[object]);
  }
  NameMover urls(graph.names, kept,
                 [&](std::string_view text) { return Filtered(filters.url, text); });
  for (ScriptPlace& place : graph.places) urls.Move(place.url);
  graph.names = std::move(kept);
}

}  // namespace tracelode
