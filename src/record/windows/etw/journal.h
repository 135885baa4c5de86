#pragma once

#include <string>
#include <vector>

#include "record/windows/etw/etw_api.h"

namespace tracelode::record {

// The changes that a recording has made to the machine. Each is written down before it is made, so
// that the next recorder can undo what a killed one left.
class Journal {
 public:
  struct Change {
    enum class Kind : char { kInterval = 'i', kSession = 's', kTracingFlags = 't' };

    Kind kind = Kind::kInterval;
    std::string name;   // Of the session or the program.
    std::string value;  // The value before, or the session's file.
  };

  // Takes the recorder's lock. Throws an Error if another has it.
  explicit Journal(EtwApi& api);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  // Returns whether there was anything. Throws an Error if it could not be undone.
  bool UndoLeftovers();
  // Throws an Error.
  void Note(Change change);
  // The latest first. Returns a sentence for each change that stays, and stays written down.
  std::vector<std::string> UndoAll() { return UndoAllBut(0); }
  std::vector<std::string> UndoAllBut(size_t earliest_count);
  // For a change that could not be made.
  void ForgetLatest();
  size_t size() const { return changes_.size(); }

  // The names of the sessions that were gone when they were to be stopped.
  const std::vector<std::string>& ended_sessions() const { return ended_sessions_; }

 private:
  EtwStatus Undo(const Change& change);
  EtwStatus Save() const;

  EtwApi& api_;
  std::vector<Change> changes_;
  std::vector<std::string> ended_sessions_;
};

// A name alone does not tell: ours may have ended, and another have taken the name. Gives
// kNoSuchSession then too.
EtwStatus FindOwnSession(EtwApi& api, const std::string& name, const std::string& path,
                         uint64_t& handle);

}  // namespace tracelode::record
