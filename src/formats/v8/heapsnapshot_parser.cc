#include "formats/v8/heapsnapshot_parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <string>

#include "base/containers/saturate.h"
#include "base/error.h"
#include "base/json/json_stream.h"
#include "base/json/json_value.h"
#include "base/text/units.h"
#include "base/text/utf8.h"

namespace tracelode::v8 {
namespace {

constexpr uint64_t kLargestFile = uint64_t{256} << 30;

using Numbers = std::span<const uint64_t>;

// One of the flat arrays, as rows with the fields that the meta names.
class RowList {
 public:
  static constexpr size_t kMissing = SIZE_MAX;

  void SetFields(const json::Value& names) {
    for (const json::Value& name : json::Elements(names)) fields_.emplace_back(json::TextOf(name));
  }

  size_t width() const { return fields_.size(); }
  bool ends_inside_row() const { return !partial_.empty(); }

  size_t PositionOf(std::string_view field) const {
    const auto found = std::find(fields_.begin(), fields_.end(), field);
    return found == fields_.end() ? kMissing : found - fields_.begin();
  }

  // A row may begin in one batch and end in the next.
  template <typename Visit>
  void ForEachRow(Numbers numbers, const Visit& visit) {
    for (; !partial_.empty() && !numbers.empty(); numbers = numbers.subspan(1)) {
      partial_.push_back(numbers.front());
      if (partial_.size() < width()) continue;
      visit(Numbers(partial_));
      partial_.clear();
    }
    for (; numbers.size() >= width(); numbers = numbers.subspan(width()))
      visit(numbers.first(width()));
    partial_.insert(partial_.end(), numbers.begin(), numbers.end());
  }

 private:
  std::vector<std::string> fields_;
  std::vector<uint64_t> partial_;
};

uint32_t OptionalField(Numbers row, size_t position) {
  return position < row.size() ? SaturateTo32(row[position]) : 0;
}

// The graph's names begin with an empty one.
uint32_t NameOfString(uint64_t string) {
  return SaturateTo32(string + 1);
}

// The model's type for each of the file's type names.
template <typename Type>
std::vector<Type> TypesNamed(const json::Value& types_by_field, size_t field, size_t known_count,
                             Type unknown) {
  std::vector<Type> types;
  const auto& lists = json::Elements(types_by_field);
  if (field >= lists.size()) return types;
  for (const json::Value& name : json::Elements(lists[field])) {
    types.push_back(unknown);
    for (size_t known = 0; known < known_count; ++known) {
      if (NameOf(static_cast<Type>(known)) == json::TextOf(name))
        types.back() = static_cast<Type>(known);
    }
  }
  return types;
}

class SnapshotParser {
 public:
  explicit SnapshotParser(const Input& file) : file_(file) {
    graph_.names.Add("");
    graph_.places.emplace_back();
  }

  ParsedSnapshot Parse() {
    json::Pattern document;
    document["snapshot"].on_text = [&](std::string_view text) { ReadHeader(json::Parse(text)); };
    document["nodes"].on_whole_numbers = [&](Numbers numbers) { ReadObjects(numbers); };
    document["edges"].on_whole_numbers = [&](Numbers numbers) { ReadEdges(numbers); };
    document["locations"].on_whole_numbers = [&](Numbers numbers) { ReadLocations(numbers); };
    document["trace_function_infos"].on_whole_numbers = [&](Numbers numbers) {
      ReadFunctions(numbers);
    };
    json::Pattern& tree = document["trace_tree"];
    tree.SetElements(tree);
    tree.on_value = [&](const json::Scalar& value) { ReadTreeValue(value); };
    tree.on_array_end = [&] { open_lists_.pop_back(); };
    document["strings"].Elements().on_value = [&](const json::Scalar& value) {
      const auto is_ascii = [](char character) { return (character & 0x80) == 0; };
      if (std::all_of(value.text.begin(), value.text.end(), is_ascii)) {
        graph_.names.Add(value.text);
      } else {
        graph_.names.Add(NarrowToUtf8(AsBytes(value.text)));
      }
    };
    json::ReadStream(file_, document, kLargestFile);
    graph_.place.resize(graph_.size());
    graph_.is_detached.resize(graph_.size());
    Check();
    return std::move(parsed_);
  }

 private:
  // Calls are rows, whose last field is the list of their callees.
  struct OpenList {
    std::optional<size_t> caller;
    size_t position = 0;
    TrackedCall call;
  };

  [[noreturn]] void Refuse(std::string_view cause) const {
    throw Error(fmt::format("{} is a damaged heap snapshot: {}", file_.name, cause));
  }

  size_t RequiredField(const RowList& rows, std::string_view field) const {
    if (!has_header_) Refuse("its meta does not come first");
    const size_t position = rows.PositionOf(field);
    if (position == RowList::kMissing) Refuse(fmt::format("its meta lacks the field {}", field));
    return position;
  }

  void ReadHeader(const json::Value& header) {
    using json::Member;
    if (std::exchange(has_header_, true)) Refuse("it has two headers");
    const json::Value& meta = Member(header, "meta");
    objects_.SetFields(Member(meta, "node_fields"));
    edges_.SetFields(Member(meta, "edge_fields"));
    locations_.SetFields(Member(meta, "location_fields"));
    functions_.SetFields(Member(meta, "trace_function_info_fields"));
    calls_.SetFields(Member(meta, "trace_node_fields"));
    object_types_ = TypesNamed(Member(meta, "node_types"), RequiredField(objects_, "type"),
                               kObjectTypeCount, ObjectType::kHidden);
    edge_types_ = TypesNamed(Member(meta, "edge_types"), RequiredField(edges_, "type"),
                             static_cast<size_t>(EdgeType::kWeak) + 1, EdgeType::kInternal);
    object_count_ = json::WholeNumberOf(Member(header, "node_count")).value_or(0);
    edge_count_ = json::WholeNumberOf(Member(header, "edge_count")).value_or(0);
    if (object_count_ > HeapGraph::kMostObjects || edge_count_ > HeapGraph::kMostEdges) {
      throw Error(fmt::format("{} has {} objects and {} references, and the limits are {} and {}",
                              file_.name, FormatCount(object_count_), FormatCount(edge_count_),
                              FormatCount(HeapGraph::kMostObjects),
                              FormatCount(HeapGraph::kMostEdges)));
    }
    // Each number takes a digit and a comma.
    if (2 * (object_count_ * objects_.width() + edge_count_ * edges_.width()) >
        file_.source->size())
      throw Error(fmt::format("{} is a heap snapshot that is cut short", file_.name));
    Reserve(object_count_, graph_.type, graph_.name, graph_.id, graph_.self_bytes,
            parsed_.dom_states);
    Reserve(object_count_ + 1, graph_.first_edge);
    Reserve(edge_count_, graph_.edge_type, graph_.edge_label, graph_.edge_target);
  }

  static void Reserve(size_t count, auto&... columns) { (columns.reserve(count), ...); }

  void ReadObjects(Numbers numbers) {
    const size_t type = RequiredField(objects_, "type");
    const size_t name = RequiredField(objects_, "name");
    const size_t id = RequiredField(objects_, "id");
    const size_t self_size = RequiredField(objects_, "self_size");
    const size_t edge_count = RequiredField(objects_, "edge_count");
    const size_t detachedness = objects_.PositionOf("detachedness");
    const size_t call = objects_.PositionOf("trace_node_id");
    objects_.ForEachRow(numbers, [&](Numbers row) {
      if (graph_.size() == object_count_) Refuse("it has more objects than its header says");
      if (row[type] >= object_types_.size()) Refuse("an object has a type that the meta lacks");
      if (const uint32_t key = OptionalField(row, call); key != 0)
        graph_.origins.push_back({graph_.size(), key});
      graph_.type.push_back(object_types_[row[type]]);
      graph_.name.push_back(NameOfString(row[name]));
      graph_.id.push_back(SaturateTo32(row[id]));
      graph_.self_bytes.push_back(row[self_size]);
      graph_.first_edge.push_back(SaturateTo32(graph_.first_edge.back() + row[edge_count]));
      const uint32_t state = OptionalField(row, detachedness);
      parsed_.dom_states.push_back(state <= 2 ? static_cast<DomState>(state) : DomState::kUnknown);
    });
  }

  // The file refers to an object by the position of its first field.
  uint32_t ObjectAt(uint64_t position) const {
    const uint64_t object = position / objects_.width();
    return object * objects_.width() == position ? SaturateTo32(object) : UINT32_MAX;
  }

  void ReadEdges(Numbers numbers) {
    const size_t type = RequiredField(edges_, "type");
    const size_t label = RequiredField(edges_, "name_or_index");
    const size_t target = RequiredField(edges_, "to_node");
    edges_.ForEachRow(numbers, [&](Numbers row) {
      if (graph_.edge_type.size() == edge_count_) Refuse("it has more edges than its header says");
      if (row[type] >= edge_types_.size()) Refuse("an edge has a type that the meta lacks");
      const EdgeType known = edge_types_[row[type]];
      graph_.edge_type.push_back(known);
      graph_.edge_label.push_back(IsNumbered(known) ? SaturateTo32(row[label])
                                                    : NameOfString(row[label]));
      graph_.edge_target.push_back(ObjectAt(row[target]));
    });
  }

  void ReadLocations(Numbers numbers) {
    if (numbers.empty()) return;
    const size_t object = RequiredField(locations_, "object_index");
    const size_t script_id = RequiredField(locations_, "script_id");
    const size_t line = RequiredField(locations_, "line");
    const size_t column = RequiredField(locations_, "column");
    const size_t script_object = locations_.PositionOf("script_object_index");
    locations_.ForEachRow(numbers, [&](Numbers row) {
      parsed_.locations.push_back(
          {.object = ObjectAt(row[object]),
           .script_id = SaturateTo32(row[script_id]),
           .script_object = script_object < row.size() ? ObjectAt(row[script_object]) : 0,
           .line = SaturateTo32(row[line]),
           .column = SaturateTo32(row[column])});
    });
  }

  void ReadFunctions(Numbers numbers) {
    if (numbers.empty()) return;
    const size_t name = RequiredField(functions_, "name");
    const size_t url = RequiredField(functions_, "script_name");
    functions_.ForEachRow(numbers, [&](Numbers row) {
      parsed_.functions.push_back(
          {.name = NameOfString(row[name]),
           .url = NameOfString(row[url]),
           .script_id = OptionalField(row, functions_.PositionOf("script_id")),
           .line = OptionalField(row, functions_.PositionOf("line")),
           .column = OptionalField(row, functions_.PositionOf("column"))});
    });
  }

  void ReadTreeValue(const json::Scalar& value) {
    if (value.is_array && open_lists_.empty()) return open_lists_.push_back({});
    if (open_lists_.empty() || !(value.is_array || value.whole_number))
      Refuse("its allocation tree holds something other than numbers");
    OpenList& list = open_lists_.back();
    if (value.is_array) {
      list.position = 0;
      list.call.caller = list.caller;
      parsed_.calls.push_back(list.call);
      return open_lists_.push_back({.caller = parsed_.calls.size() - 1});
    }
    const size_t field = list.position++;
    if (field == RequiredField(calls_, "id")) list.call.id = SaturateTo32(*value.whole_number);
    if (field == RequiredField(calls_, "function_info_index"))
      list.call.function = SaturateTo32(*value.whole_number);
  }

  void Check() const {
    if (graph_.size() != object_count_ || graph_.edge_type.size() != edge_count_ ||
        objects_.ends_inside_row() || edges_.ends_inside_row())
      Refuse("it has other counts of objects and edges than its header says");
    if (const std::string defect = graph_.FindDefect(); !defect.empty()) Refuse(defect);
    for (const ObjectLocation& location : parsed_.locations) {
      if (std::max(location.object, location.script_object) >= graph_.size())
        Refuse("a location belongs to no object");
    }
    for (const TrackedFunction& function : parsed_.functions) {
      if (std::max(function.name, function.url) >= graph_.names.size())
        Refuse("a function has a name that it lacks");
    }
    for (const TrackedCall& call : parsed_.calls) {
      if (call.function >= parsed_.functions.size()) Refuse("a call has a function that it lacks");
    }
  }

  const Input& file_;
  ParsedSnapshot parsed_;
  HeapGraph& graph_ = parsed_.graph;
  bool has_header_ = false;
  uint64_t object_count_ = 0;
  uint64_t edge_count_ = 0;
  RowList objects_;
  RowList edges_;
  RowList locations_;
  RowList functions_;
  RowList calls_;
  std::vector<ObjectType> object_types_;
  std::vector<EdgeType> edge_types_;
  std::vector<OpenList> open_lists_;
};

}  // namespace

ParsedSnapshot ParseHeapSnapshot(const Input& file) {
  return SnapshotParser(file).Parse();
}

}  // namespace tracelode::v8
