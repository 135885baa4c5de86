#include "trace/model/problems.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text/units.h"
#include "base/text/url.h"

namespace tracelode {
namespace {

void AddPlace(Problem& problem, std::string_view place) {
  constexpr size_t kMostPlaces = 5;
  const std::optional<std::string> safe = WithoutCredentials(place);
  if (safe) place = *safe;
  std::vector<std::string>& places = problem.places;
  if (place.empty() || std::find(places.begin(), places.end(), place) != places.end()) return;
  if (places.size() < kMostPlaces) {
    places.emplace_back(place);
  } else {
    problem.has_more_places = true;
  }
}

}  // namespace

std::string Problem::Brief() const {
  return fmt::format("{} ({}): {}.", kind, FormatCount(count), cause);
}

std::string Problem::Message() const {
  if (places.empty()) return fmt::format("{}. {}", cause, remedy);
  return fmt::format("{}: {}{}. {}", cause, fmt::join(places, ", "),
                     has_more_places ? " and more" : "", remedy);
}

void ProblemList::Add(const ProblemKind& kind, uint64_t count, std::string_view place) {
  if (count == 0) return;
  Problem& problem = EntryFor(kind);
  problem.count += count;
  AddPlace(problem, place);
}

void ProblemList::Add(const Problem& problem) {
  Problem& entry = EntryFor({problem.kind, problem.cause, problem.remedy, problem.is_local});
  entry.count += problem.count;
  for (const std::string& place : problem.places) AddPlace(entry, place);
  entry.has_more_places |= problem.has_more_places;
}

void ProblemList::AddAll(const ProblemList& others) {
  for (const Problem& problem : others) Add(problem);
}

bool ProblemList::Has(const ProblemKind& kind) const {
  return std::any_of(problems_.begin(), problems_.end(),
                     [&](const Problem& known) { return known.kind == kind.id; });
}

Problem& ProblemList::EntryFor(const ProblemKind& kind) {
  constexpr size_t kLongestCause = 1000;
  for (Problem& known : problems_) {
    if (known.kind != kind.id) continue;
    // Several sources have a kind such as lost_events, each with its own cause.
    if (known.cause.find(kind.cause) == std::string::npos && known.cause.size() < kLongestCause) {
      known.cause.append(". ").append(kind.cause);
      known.remedy.append(" ").append(kind.remedy);
    }
    return known;
  }
  return problems_.emplace_back(Problem{.kind = std::string(kind.id),
                                        .cause = std::string(kind.cause),
                                        .remedy = std::string(kind.remedy),
                                        .is_local = kind.is_local});
}

std::string DescribeLackOfData(std::string_view file, std::string_view kind,
                               const ProblemList& problems) {
  for (const Problem& problem : problems) {
    if (problem.kind != kUnreadData.id) continue;
    return fmt::format("{} is {} that has only what Tracelode does not read: {}", file, kind,
                       fmt::join(problem.places, ", "));
  }
  return fmt::format("{} is {} without any events", file, kind);
}

}  // namespace tracelode
