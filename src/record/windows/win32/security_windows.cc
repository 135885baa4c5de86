#include "record/windows/win32/security_windows.h"

#include <aclapi.h>
#include <sddl.h>

#include <array>

namespace tracelode::record {
namespace {

std::string TextOfSid(PSID sid) {
  wchar_t* text = nullptr;
  if (sid == nullptr || !ConvertSidToStringSidW(sid, &text)) return "";
  const LocalMemory memory(text);
  return FromWide(text);
}

bool IsTrustedSid(PSID sid) {
  const std::string text = TextOfSid(sid);
  return text == "S-1-5-18" || text == "S-1-5-32-544" ||
         text == "S-1-5-80-956008885-3418522649-1831038044-1853292631-2271478464";
}

bool LetsUsersChange(const ACE_HEADER& header) {
  constexpr DWORD kChanges = FILE_WRITE_DATA | FILE_APPEND_DATA | FILE_WRITE_EA |
                             FILE_DELETE_CHILD | FILE_WRITE_ATTRIBUTES | DELETE | WRITE_DAC |
                             WRITE_OWNER | GENERIC_WRITE | GENERIC_ALL;
  if (header.AceType == ACCESS_DENIED_ACE_TYPE || (header.AceFlags & INHERIT_ONLY_ACE) != 0)
    return false;
  if (header.AceType != ACCESS_ALLOWED_ACE_TYPE) return true;
  const auto& entry = reinterpret_cast<const ACCESS_ALLOWED_ACE&>(header);
  return (entry.Mask & kChanges) != 0 && !IsTrustedSid(const_cast<DWORD*>(&entry.SidStart));
}

}  // namespace

SecurityAttributes::SecurityAttributes(const std::string& sddl) {
  if (!ConvertStringSecurityDescriptorToSecurityDescriptorW(
          ToWide(sddl).c_str(), SDDL_REVISION_1, &attributes_.lpSecurityDescriptor, nullptr)) {
    ThrowWindowsError("make the access rules " + sddl);
  }
  descriptor_.reset(attributes_.lpSecurityDescriptor);
}

std::string SidOfAccount(const std::string& account) {
  const std::wstring name = ToWide(account);
  if (PSID parsed = nullptr;
      account.starts_with("S-1-") && ConvertStringSidToSidW(name.c_str(), &parsed)) {
    const LocalMemory memory(parsed);
    return TextOfSid(parsed);
  }
  alignas(SID) std::array<uint8_t, SECURITY_MAX_SID_SIZE> sid{};
  std::array<wchar_t, 256> domain{};
  DWORD sid_size = sid.size();
  DWORD domain_size = domain.size();
  SID_NAME_USE use = SidTypeUnknown;
  if (!LookupAccountNameW(nullptr, name.c_str(), sid.data(), &sid_size, domain.data(), &domain_size,
                          &use)) {
    ThrowWindowsError("find the account " + account);
  }
  if (use == SidTypeDomain) ThrowWindowsError("find the account " + account, ERROR_NONE_MAPPED);
  return TextOfSid(sid.data());
}

bool HasTrustedOwner(HANDLE object) {
  PSID owner = nullptr;
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  if (GetSecurityInfo(object, SE_KERNEL_OBJECT, OWNER_SECURITY_INFORMATION, &owner, nullptr,
                      nullptr, nullptr, &descriptor) != ERROR_SUCCESS) {
    return false;
  }
  const LocalMemory memory(descriptor);
  return IsTrustedSid(owner);
}

bool IsProtectedFromUsers(const std::filesystem::path& path) {
  PSID owner = nullptr;
  PACL rules = nullptr;
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  if (GetNamedSecurityInfoW(path.c_str(), SE_FILE_OBJECT,
                            OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION, &owner, nullptr,
                            &rules, nullptr, &descriptor) != ERROR_SUCCESS) {
    return false;
  }
  const LocalMemory memory(descriptor);
  // No list at all lets everyone do everything.
  if (!IsTrustedSid(owner) || rules == nullptr) return false;
  for (DWORD index = 0; index < rules->AceCount; ++index) {
    void* entry = nullptr;
    if (!GetAce(rules, index, &entry) || LetsUsersChange(*static_cast<ACE_HEADER*>(entry)))
      return false;
  }
  return true;
}

}  // namespace tracelode::record
