#include "export/firefox/categories.h"

#include <array>

namespace tracelode::firefox {

void WriteCategories(JsonWriter& json) {
  // The profiler has only these names of colours, and needs a grey one.
  constexpr std::array<std::string_view, CategoryOf(kLastSliceCategory) + 1> kColours = {
      // Code
      "grey", "yellow", "brown", "orange", "green", "magenta", "lightblue", "blue", "red",
      // Slices, in the colours that Gecko gives the same work
      "green", "blue", "lightblue", "lightblue", "grey", "yellow", "yellow", "yellow", "red",
      "orange", "blue", "purple", "purple", "purple", "green",
      // The operating system's
      "brown", "brown", "red", "lightblue", "red", "grey"};
  json.Key("categories").BeginArray();
  for (size_t category = 0; category < kColours.size(); ++category) {
    json.BeginObject();
    json.Field("name", category < kActivityCount
                           ? NameOf(static_cast<Activity>(category))
                           : NameOf(static_cast<SliceCategory>(category - kActivityCount + 1)));
    json.Field("color", kColours[category]);
    json.Key("subcategories").BeginArray();
    json.Value("Other");
    for (size_t tier = 1; tier < kTierCount; ++tier) json.Value(NameOf(static_cast<Tier>(tier)));
    json.EndArray();
    json.EndObject();
  }
  json.EndArray();
}

}  // namespace tracelode::firefox
