#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "trace/model/heap_graph.h"

// A heap graph's texts are partly the program's code, and partly its data.
namespace tracelode {

// "<div>" for V8's "<div id="menu">". Other names stay as they are.
std::string WithoutAttributes(std::string_view object_name);

// Whether its properties are more likely the keys of a map than the fields of a record.
bool IsDictionary(const HeapGraph& graph, uint32_t object);

// Each gives a text's replacement. Without one, the text stays.
struct GraphTextFilters {
  std::function<std::string(std::string_view)> code;  // Classes, functions and variables.
  std::function<std::string(std::string_view)> url;
  std::function<std::string(std::string_view)> property;
};

// Removes the contents of strings, the attributes of elements, and the names of properties that
// look like data. The other texts go through the filters.
void RemoveProgramData(HeapGraph& graph, const GraphTextFilters& filters = {});

}  // namespace tracelode
