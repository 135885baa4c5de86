#pragma once

#include <optional>
#include <string>

#include "record/linux/launch/account.h"
#include "record/linux/os/descriptor.h"

namespace tracelode::record {

// A private folder for a browser's profile and other files of a recording. A process of its own
// removes it, so that it goes even if the recorder is killed, but only once no program needs it.
class ScratchFolder {
 public:
  // Make it before any thread starts. `owner` is the user of the command, if that is another.
  // Without a `parent`, it is among the temporary files.
  explicit ScratchFolder(std::optional<Account> owner, const std::string& parent = "");
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::string& path() const { return path_; }
  // Gives the folder and all in it to its owner.
  void HandOver() const;
  // Whether programs that were told of the folder may still be running.
  void set_is_in_use(bool is_in_use) { is_in_use_ = is_in_use; }

 private:
  std::optional<Account> owner_;
  std::string path_;
  pid_t janitor_ = 0;
  Descriptor lifeline_;
  bool is_in_use_ = false;
};

}  // namespace tracelode::record
