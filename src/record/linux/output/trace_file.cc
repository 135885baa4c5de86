#include "record/linux/output/trace_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <filesystem>

#include "record/earlier_trace.h"
#include "record/linux/launch/account.h"
#include "record/linux/os/clock.h"
#include "record/linux/os/descriptor.h"
#include "record/linux/os/system_error.h"

namespace tracelode::record {

namespace {

// It holds command lines and URLs.
constexpr mode_t kOwnerOnly = 0600;

}  // namespace

TraceFile::TraceFile(const std::string& path)
    : path_(FileBehind(path)), writer_(*this, DeflateEffort::kLow) {
  Open();
  RequireOnlyTracesAt(path_);
  const std::string folder = std::filesystem::path(path_).parent_path() / ".";
  if (IsRegularFile(path_) && lseek(file_.get(), 0, SEEK_END) > 0 &&
      access(folder.c_str(), W_OK) != 0)
    ThrowSystemError(fmt::format("keep the earlier trace as {}.old", path_));
}

void TraceFile::Open() {
  file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, kOwnerOnly));
  is_new_ = file_.valid();
  if (!is_new_ && errno == EEXIST) file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CLOEXEC));
  if (!file_.valid()) ThrowSystemError("write " + path_);
  if (IsRegularFile(path_) && flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error(
        fmt::format("another recording is writing {}; name a different file with -o", path_));
  }
  if (const std::optional<Account> user = is_new_ ? Account::OfSudoUser() : std::nullopt) {
    // Some file systems have no owners.
    static_cast<void>(fchown(file_.get(), user->uid, user->gid) == 0);
  }
}

TraceFile::~TraceFile() {
  if (is_new_ && !is_begun_) unlink(path_.c_str());
}

void TraceFile::Save(const Trace& trace, const LateChanges& changes) {
  if (!failure_) writer_.Append(trace, changes);
}

void TraceFile::Finish() {
  if (!failure_) writer_.Finish();
}

void TraceFile::SaveDraft(const std::function<Trace()>& make) {
  if (!ReapDraftWriter(WNOHANG) || ReadClock(CLOCK_MONOTONIC) < next_draft_at_) return;
  Begin();
  if (failure_ || !IsRegularFile(path_)) return;
  next_draft_at_ = ReadClock(CLOCK_MONOTONIC);
  draft_writer_ = fork();
  if (draft_writer_ != 0) return;
  try {
    StringOutput draft;
    tlode::Writer(draft, DeflateEffort::kLow).Append(make());
    const ssize_t count = pwrite(file_.get(), draft.text().data(), draft.text().size(), 0);
    _exit(count < 0 || ftruncate(file_.get(), count) != 0 ? 1 : 0);
  } catch (const std::exception&) {
    _exit(1);
  }
}

bool TraceFile::ReapDraftWriter(int wait_options) {
  constexpr uint64_t kPausePerCost = 50;
  rusage usage = {};
  if (draft_writer_ <= 0) return true;
  if (wait4(draft_writer_, nullptr, wait_options, &usage) == 0) return false;
  draft_writer_ = 0;
  for (const timeval& time : {usage.ru_utime, usage.ru_stime})
    next_draft_at_ += (time.tv_sec * kSecond + time.tv_usec * 1000) * kPausePerCost;
  return true;
}

bool TraceFile::GiveWayToEarlierTrace() {
  if (has_set_aside_) RestoreEarlierTrace(path_);
  return std::exchange(has_set_aside_, false);
}

void TraceFile::Begin() {
  if (std::exchange(is_begun_, true)) return;
  try {
    has_set_aside_ = SetEarlierTraceAside(path_);
    if (has_set_aside_) Open();
  } catch (const Error& error) {
    failure_ = error.what();
  }
  if (IsRegularFile(path_)) fchmod(file_.get(), kOwnerOnly);
}

void TraceFile::Flush() {
  Begin();
  if (size_ == 0 && next_draft_at_ != 0 && !failure_) {
    ReapDraftWriter(0);
    static_cast<void>(ftruncate(file_.get(), 0) == 0);
  }
  for (std::string_view rest = unwritten_; !rest.empty() && !failure_;) {
    const ssize_t count = write(file_.get(), rest.data(), rest.size());
    if (count >= 0) {
      rest.remove_prefix(count);
      size_ += count;
    } else if (errno != EINTR) {
      failure_ = fmt::format("cannot write {}: {}", path_, std::generic_category().message(errno));
    }
  }
  unwritten_.clear();
}

}  // namespace tracelode::record
