#include "record/windows/win32/registry_windows.h"

namespace tracelode::record {
namespace {

DWORD UnlessMissing(LSTATUS status) {
  return status == ERROR_FILE_NOT_FOUND ? ERROR_SUCCESS : status;
}

DWORD ReadText(HKEY root, const std::string& key, const char* name, std::string& text) {
  std::wstring value(size_t{16} << 10, L'\0');
  auto size = static_cast<DWORD>(value.size() * sizeof(wchar_t));
  const LSTATUS status = RegGetValueW(root, ToWide(key).c_str(), ToWide(name).c_str(),
                                      RRF_RT_REG_SZ, nullptr, value.data(), &size);
  text = status == ERROR_SUCCESS ? FromWide(value.substr(0, value.find(L'\0'))) : "";
  return UnlessMissing(status);
}

DWORD SetMachineValue(const std::string& key, const char* name, DWORD type, const void* data,
                      size_t size) {
  return RegSetKeyValueW(HKEY_LOCAL_MACHINE, ToWide(key).c_str(), ToWide(name).c_str(), type, data,
                         static_cast<DWORD>(size));
}

DWORD RemoveMachineValue(const std::string& key, const char* name) {
  HKEY opened = nullptr;
  LSTATUS status = RegOpenKeyExW(HKEY_LOCAL_MACHINE, ToWide(key).c_str(), 0,
                                 KEY_QUERY_VALUE | KEY_SET_VALUE, &opened);
  if (status != ERROR_SUCCESS) return UnlessMissing(status);
  status = RegDeleteValueW(opened, ToWide(name).c_str());
  DWORD keys = 1;
  DWORD values = 1;
  RegQueryInfoKeyW(opened, nullptr, nullptr, nullptr, &keys, nullptr, nullptr, &values, nullptr,
                   nullptr, nullptr, nullptr);
  RegCloseKey(opened);
  if (keys == 0 && values == 0) RegDeleteKeyW(HKEY_LOCAL_MACHINE, ToWide(key).c_str());
  return UnlessMissing(status);
}

}  // namespace

DWORD ReadMachineValue(const std::string& key, const char* name, std::optional<uint32_t>& number) {
  uint32_t value = 0;
  DWORD size = sizeof(value);
  const LSTATUS status = RegGetValueW(HKEY_LOCAL_MACHINE, ToWide(key).c_str(), ToWide(name).c_str(),
                                      RRF_RT_REG_DWORD, nullptr, &value, &size);
  number = status == ERROR_SUCCESS ? std::optional(value) : std::nullopt;
  return UnlessMissing(status);
}

DWORD ReadMachineValue(const std::string& key, const char* name, std::string& text) {
  return ReadText(HKEY_LOCAL_MACHINE, key, name, text);
}

std::string ReadUserText(const std::string& key, const char* name) {
  std::string text;
  ReadText(HKEY_CURRENT_USER, key, name, text);
  return text;
}

DWORD WriteMachineValue(const std::string& key, const char* name, std::optional<uint32_t> number) {
  if (!number) return RemoveMachineValue(key, name);
  return SetMachineValue(key, name, REG_DWORD, &*number, sizeof(*number));
}

DWORD WriteMachineValue(const std::string& key, const char* name, const std::string& text) {
  if (text.empty()) return RemoveMachineValue(key, name);
  const std::wstring wide = ToWide(text);
  return SetMachineValue(key, name, REG_SZ, wide.c_str(), (wide.size() + 1) * sizeof(wchar_t));
}

}  // namespace tracelode::record
