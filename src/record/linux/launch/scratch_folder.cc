#include "record/linux/launch/scratch_folder.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <filesystem>
#include <tuple>

#include "base/os/system.h"
#include "probe/calls/node_options.h"
#include "record/linux/os/descriptor.h"
#include "record/linux/os/sockets.h"
#include "record/linux/os/system_error.h"
#include "record/linux/proc/proc_files.h"

namespace tracelode::record {
namespace {

std::string MakeFolderIn(const std::string& parent) {
  std::error_code ignored;
  std::filesystem::create_directories(parent, ignored);
  std::string path = parent + "/tracelode-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) ThrowSystemError("make a folder in " + parent);
  return path;
}

std::string MakeTemporaryFolder() {
  // The paths of sockets in it must fit into 108 bytes, and Chromium's takes 45 more.
  constexpr size_t kLongestParent = 44;
  const std::string chosen = EnvironmentValue("TMPDIR");
  if (chosen.starts_with('/') && chosen.size() <= kLongestParent) {
    std::string path = chosen + "/tracelode-XXXXXX";
    if (mkdtemp(path.data()) != nullptr) return path;
  }
  return MakeFolderIn("/tmp");
}

bool IsMentionedByAnyProcess(const std::string& path) {
  const std::vector<OsId> processes = AllProcesses();
  return std::any_of(processes.begin(), processes.end(),
                     [&](OsId pid) { return MentionsText(pid, path); });
}

[[noreturn]] void RunJanitor(const std::string& path, const std::optional<Account>& owner,
                             int lifeline) {
  // It must not hold the terminal, or a pipe whose reader waits for the end.
  setsid();
  dup2(lifeline, STDIN_FILENO);
  closefrom(STDIN_FILENO + 1);
  static_cast<void>(chdir("/") == 0);
  char byte = 0;
  const bool is_unused = read(STDIN_FILENO, &byte, 1) == 1;

  // Root must not follow the links of another user.
  struct stat status = {};
  if (owner && stat(path.c_str(), &status) == 0 && status.st_uid == owner->uid && !owner->Become())
    _exit(1);
  unlink((path + "/" + std::string(probe::kMarksFileName)).c_str());
  for (useconds_t pause = 100'000; !is_unused && IsMentionedByAnyProcess(path);) {
    usleep(pause);
    pause = std::min<useconds_t>(pause + pause / 8, 10'000'000);
  }
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
  _exit(0);
}

}  // namespace

ScratchFolder::ScratchFolder(std::optional<Account> owner, const std::string& parent)
    : owner_(std::move(owner)) {
  Descriptor far_end;
  std::tie(lifeline_, far_end) = MakeSocketPair();
  path_ = parent.empty() ? MakeTemporaryFolder() : MakeFolderIn(parent);
  janitor_ = fork();
  if (janitor_ == 0) RunJanitor(path_, owner_, far_end.get());
  if (janitor_ > 0) return;
  const int cause = errno;
  rmdir(path_.c_str());
  ThrowSystemError("start a process", cause);
}

ScratchFolder::~ScratchFolder() {
  if (!is_in_use_ && send(lifeline_.get(), "", 1, MSG_NOSIGNAL) == 1) waitpid(janitor_, nullptr, 0);
}

void ScratchFolder::HandOver() const {
  if (!owner_) return;
  const auto give = [&](const std::string& path) {
    if (lchown(path.c_str(), owner_->uid, owner_->gid) != 0) ThrowSystemError("hand over " + path);
  };
  for (const auto& entry : std::filesystem::recursive_directory_iterator(path_)) give(entry.path());
  give(path_);
}

}  // namespace tracelode::record
