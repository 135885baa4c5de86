#include "record/linux/launch/account.h"

#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <unistd.h>

#include "base/error.h"
#include "base/os/system.h"
#include "base/text/units.h"

namespace tracelode::record {
namespace {

Account AccountOf(const passwd& entry) {
  Account account = {entry.pw_name, entry.pw_uid, entry.pw_gid, {}, entry.pw_dir};
  int count = 0;
  getgrouplist(account.name.c_str(), account.gid, nullptr, &count);
  account.groups.resize(count);
  getgrouplist(account.name.c_str(), account.gid, account.groups.data(), &count);
  return account;
}

const passwd* FindByNumber(const std::string& text) {
  const std::optional<uint64_t> uid = ParseDecimal(text);
  return uid && *uid < UINT32_MAX ? getpwuid(static_cast<uid_t>(*uid)) : nullptr;
}

}  // namespace

std::optional<Account> Account::OfSudoUser() {
  const std::string uid = EnvironmentValue("SUDO_UID");
  if (geteuid() != 0 || uid.empty() || uid == "0") return std::nullopt;
  const passwd* entry = FindByNumber(uid);
  // Running the command as root instead would be the wrong surprise.
  if (entry == nullptr)
    throw Error(fmt::format("SUDO_UID is {}, which is no user; name one with --user", uid));
  return AccountOf(*entry);
}

std::optional<Account> Account::ForCommand(const std::optional<std::string>& name) {
  if (!name) return OfSudoUser();
  const passwd* entry = getpwnam(name->c_str());
  if (entry == nullptr) entry = FindByNumber(*name);
  if (entry == nullptr) throw Error(fmt::format("there is no user '{}'", *name));
  if (entry->pw_uid == geteuid()) return std::nullopt;
  if (geteuid() != 0)
    throw Error(fmt::format("only root can run a command as {}; use sudo", *name));
  return AccountOf(*entry);
}

bool Account::Become() const {
  return setgroups(groups.size(), groups.data()) == 0 && setgid(gid) == 0 && setuid(uid) == 0;
}

FileAccessAs::FileAccessAs(const Account& user) {
  setfsgid(user.gid);
  setfsuid(user.uid);
}

FileAccessAs::~FileAccessAs() {
  setfsuid(geteuid());
  setfsgid(getegid());
}

}  // namespace tracelode::record
