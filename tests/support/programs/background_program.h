#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

namespace tracelode::test {

enum class RunAs {
  kThisUser,
  kOrdinaryUser,  // Under root, that is nobody.
};

// A program in a process group of its own. Whatever is left of the group is killed with this.
class BackgroundProgram {
 public:
  // It runs in `folder`, with `folder`/tmp for temporary files, and both its outputs go to `log`.
  BackgroundProgram(const std::vector<std::string>& command, const std::string& folder,
                    const std::string& log, RunAs user);
  BackgroundProgram(const BackgroundProgram&) = delete;
  BackgroundProgram& operator=(const BackgroundProgram&) = delete;
  ~BackgroundProgram();

  pid_t pid() const { return pid_; }
  bool HasEnded() const;
  // Returns the exit status, or 128 plus the signal's number. Throws if it takes minutes.
  int Wait();
  // After Wait(): without that of its children.
  double own_cpu_seconds() const { return own_cpu_seconds_; }

 private:
  pid_t pid_ = 0;
  bool is_reaped_ = false;
  double own_cpu_seconds_ = 0;
};

// Returns false if that takes longer than any sound run could.
bool Eventually(const std::function<bool()>& is_true, int seconds = 120);

}  // namespace tracelode::test
