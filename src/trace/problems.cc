#include "trace/problems.h"

#include <fmt/format.h>

#include <algorithm>

namespace tracelode {

std::string Problem::Message() const {
  if (places.empty()) return fmt::format("{}. {}", cause, remedy);
  return fmt::format("{}: {}{}. {}", cause, fmt::join(places, ", "),
                     has_more_places ? " and more" : "", remedy);
}

void ProblemList::Add(const ProblemKind& kind, uint64_t count, std::string_view place) {
  constexpr size_t kMostPlaces = 5;
  if (count == 0) return;
  auto problem = std::find_if(problems_.begin(), problems_.end(),
                              [&](const Problem& known) { return known.kind == kind.id; });
  if (problem == problems_.end()) {
    problem = problems_.insert(
        problem, {std::string(kind.id), 0, std::string(kind.cause), std::string(kind.remedy)});
  }
  problem->count += count;

  std::vector<std::string>& places = problem->places;
  if (place.empty() || std::find(places.begin(), places.end(), place) != places.end()) return;
  if (places.size() < kMostPlaces) {
    places.emplace_back(place);
  } else {
    problem->has_more_places = true;
  }
}

}  // namespace tracelode
