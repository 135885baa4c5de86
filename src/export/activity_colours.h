#pragma once

#include <array>
#include <string_view>

#include "analysis/metrics/activity.h"

namespace tracelode {

// As "#rrggbb". They are Paul Tol's "light" scheme, which is made for labelled cells and
// colour-blind readers.
inline std::string_view ColourOf(Activity activity) {
  constexpr std::array<std::string_view, kActivityCount> kColours = {
      "#dddddd", "#eedd88", "#bbcc33", "#aaaa00", "#44bb99",
      "#ffaabb", "#99ddff", "#77aadd", "#ee8866"};
  return kColours[static_cast<size_t>(activity)];
}

}  // namespace tracelode
