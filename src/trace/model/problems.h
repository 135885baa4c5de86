#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tracelode {

// One way in which a trace can be incomplete or misleading.
struct ProblemKind {
  std::string_view id;      // Scripts match on this: never change one.
  std::string_view cause;   // Says what is counted and why. No final full stop.
  std::string_view remedy;  // Whole sentences.
  // It depends on this machine's symbol files, so it is found anew each time and never saved.
  bool is_local = false;
};

constexpr ProblemKind kUnreadData = {
    "unread_data", "Records of kinds that Tracelode does not read",
    "All others were read. To see these, use the tool that the file was made for."};

struct Problem {
  std::string kind;
  uint64_t count = 0;
  std::string cause;
  std::string remedy;
  std::vector<std::string> places;  // The files or processes concerned; only the first few.
  bool has_more_places = false;
  bool is_local = false;

  std::string Message() const;
  // "KIND (COUNT): CAUSE."
  std::string Brief() const;
};

// The problems of a trace, one entry a kind, in the order found.
class ProblemList {
 public:
  // A count of zero adds nothing.
  void Add(const ProblemKind& kind, uint64_t count, std::string_view place = {});

  // Takes over a problem of another list.
  void Add(const Problem& problem);
  void AddAll(const ProblemList& others);
  bool Has(const ProblemKind& kind) const;

  bool empty() const { return problems_.empty(); }
  size_t size() const { return problems_.size(); }
  auto begin() const { return problems_.begin(); }
  auto end() const { return problems_.end(); }

 private:
  Problem& EntryFor(const ProblemKind& kind);

  std::vector<Problem> problems_;
};

// A clause that refuses a file of some `kind`, such as "a JSON trace", which gave nothing. It says
// what was left unread.
std::string DescribeLackOfData(std::string_view file, std::string_view kind,
                               const ProblemList& problems);

}  // namespace tracelode
