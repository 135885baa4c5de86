#include "record/windows/etw/journal.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "base/text/units.h"

namespace tracelode::record {
namespace {

using ChangeKind = Journal::Change::Kind;

// Windows may spell the folders further up in another way.
std::string FolderAndName(std::string_view path) {
  const std::string_view name = BaseName(path);
  path.remove_suffix(std::min(path.size(), name.size() + 1));
  return AsciiLower(fmt::format("{}/{}", BaseName(path), name));
}

std::string UndoingOf(const Journal::Change& change) {
  if (change.kind == ChangeKind::kInterval) return "restore the sample interval";
  if (change.kind == ChangeKind::kSession) return fmt::format("stop the session '{}'", change.name);
  return fmt::format("restore TracingFlags of {}", change.name);
}

}  // namespace

EtwStatus FindOwnSession(EtwApi& api, const std::string& name, const std::string& path,
                         uint64_t& handle) {
  RunningSession session;
  const EtwStatus status = api.QuerySession(name, session);
  if (status != EtwStatus::kSuccess) return status;
  handle = session.handle;
  return FolderAndName(session.path) == FolderAndName(path) ? status : EtwStatus::kNoSuchSession;
}

Journal::Journal(EtwApi& api) : api_(api) {
  const EtwStatus status = api.TakeRecorderLock();
  if (status == EtwStatus::kAlreadyExists) {
    throw Error("another Tracelode is recording, and Windows has one sample rate for all");
  }
  CheckEtw(api, status, "make sure that no other Tracelode is recording");
}

Journal::~Journal() {
  UndoAll();
  api_.GiveRecorderLock();
}

bool Journal::UndoLeftovers() {
  std::string text;
  CheckEtw(api_, api_.ReadJournal(text), "read what earlier recordings left");
  for (std::string_view lines = text; !lines.empty();) {
    std::string_view line = TakeUntil(lines, '\n');
    const std::string_view kind = TakeUntil(line, '\t');
    const std::string_view name = TakeUntil(line, '\t');
    if (kind.size() == 1)
      changes_.push_back({static_cast<ChangeKind>(kind[0]), std::string(name), std::string(line)});
  }
  const bool has_any = !changes_.empty();
  const std::vector<std::string> failures = UndoAll();
  if (!failures.empty())
    throw Error(fmt::format("after a recording that was killed, {}", failures.front()));
  ended_sessions_.clear();
  return has_any;
}

void Journal::Note(Change change) {
  changes_.push_back(std::move(change));
  const EtwStatus status = Save();
  if (status != EtwStatus::kSuccess) changes_.pop_back();
  CheckEtw(api_, status, "note a change in the registry");
}

void Journal::ForgetLatest() {
  changes_.pop_back();
  Save();
}

std::vector<std::string> Journal::UndoAllBut(size_t earliest_count) {
  if (changes_.size() <= earliest_count) return {};
  std::vector<std::string> failures;
  for (auto change = changes_.end();
       change - changes_.begin() > static_cast<ptrdiff_t>(earliest_count);) {
    --change;
    EtwStatus status = Undo(*change);
    if (status != EtwStatus::kSuccess) status = Undo(*change);
    if (status == EtwStatus::kSuccess) {
      change = changes_.erase(change);
    } else {
      failures.push_back(fmt::format("cannot {}: {}; the next recording tries again",
                                     UndoingOf(*change), api_.Describe(status)));
    }
  }
  // If it stays as it was, the next recorder undoes the same again, which does no harm.
  if (Save() != EtwStatus::kSuccess) Save();
  return failures;
}

EtwStatus Journal::Undo(const Change& change) {
  std::optional<uint32_t> number;
  if (const std::optional<uint64_t> value = ParseDecimal(change.value))
    number = static_cast<uint32_t>(*value);
  if (change.kind == ChangeKind::kInterval && number) return api_.SetSampleInterval(*number);
  if (change.kind == ChangeKind::kTracingFlags) return api_.WriteTracingFlags(change.name, number);
  if (change.kind != ChangeKind::kSession) return EtwStatus::kSuccess;

  uint64_t handle = 0;
  EtwStatus status = FindOwnSession(api_, change.name, change.value, handle);
  if (status == EtwStatus::kSuccess) status = api_.StopSession(handle);
  if (status != EtwStatus::kNoSuchSession) return status;
  ended_sessions_.push_back(change.name);
  return EtwStatus::kSuccess;
}

EtwStatus Journal::Save() const {
  std::string text;
  for (const Change& change : changes_) {
    text += fmt::format("{}\t{}\t{}\n", static_cast<char>(change.kind), change.name, change.value);
  }
  return api_.WriteJournal(text);
}

}  // namespace tracelode::record
