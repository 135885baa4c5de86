#include "record/linux/trace_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "record/linux/account.h"

namespace tracelode::record {

namespace {

// It holds command lines and URLs.
constexpr mode_t kOwnerOnly = 0600;

}  // namespace

TraceFile::TraceFile(std::string path)
    : path_(std::move(path)), writer_(*this, DeflateEffort::kLow) {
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

void TraceFile::Save(const Trace& trace, std::span<const StackCorrection> corrections) {
  if (!failure_) writer_.Append(trace, corrections);
}

void TraceFile::Finish() {
  if (!failure_) writer_.Finish();
}

void TraceFile::Flush() {
  // A pipe or device cannot be emptied, and need not be.
  if (!std::exchange(is_begun_, true) && ftruncate(file_.get(), 0) == 0)
    fchmod(file_.get(), kOwnerOnly);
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
