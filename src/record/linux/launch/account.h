#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace tracelode::record {

// A user other than the recorder's own.
struct Account {
  std::string name;
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;
  std::string home;

  // Who ran sudo, if this is root through it.
  static std::optional<Account> OfSudoUser();
  // Who the command should run as: `name`, or else who ran sudo. Nothing if that is this user.
  // Throws an Error if there is no such user, or only root could become them.
  static std::optional<Account> ForCommand(const std::optional<std::string>& name);

  // Makes this process that user's, for good. Returns false, with errno set, on failure.
  bool Become() const;
};

// While it lasts, root uses files as that user, and so cannot be misled by their links.
class FileAccessAs {
 public:
  explicit FileAccessAs(const Account& user);
  FileAccessAs(const FileAccessAs&) = delete;
  FileAccessAs& operator=(const FileAccessAs&) = delete;
  ~FileAccessAs();
};

}  // namespace tracelode::record
