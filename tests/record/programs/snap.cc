// A stand-in for snapd's launcher, which the test gives a file capability as snap-confine has. Run
// through a link, it starts the program of that name with a private /tmp and no preloaded library.

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

int main(int /*count*/, char** words) {
  const std::string link = words[0];
  const std::string name = link.substr(link.rfind('/') + 1);
  const std::string home = std::getenv("HOME");
  if (name == "stuck") return static_cast<int>(sleep(3));

  // The test's home is in /tmp, and a snap sees its home.
  if (unshare(CLONE_NEWNS) != 0 || mount("", "/", "", MS_REC | MS_PRIVATE, nullptr) != 0) return 1;
  const std::string old_home =
      "/proc/self/fd/" + std::to_string(open(home.c_str(), O_PATH | O_CLOEXEC));
  if (mount("tmpfs", "/tmp", "tmpfs", 0, nullptr) != 0) return 1;
  for (size_t slash = home.find('/', 1); slash != std::string::npos;
       slash = home.find('/', slash + 1))
    mkdir(home.substr(0, slash).c_str(), 0755);
  mkdir(home.c_str(), 0755);
  if (mount(old_home.c_str(), home.c_str(), "", MS_BIND, nullptr) != 0) return 1;
  setenv("TMPDIR", "/tmp", 1);
  execv(("/usr/bin/" + name).c_str(), words);
  return 127;
}
