#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/os/win32_windows.h"

// Values under HKEY_LOCAL_MACHINE. A missing one is no error, and is nothing or empty.
namespace tracelode::record {

DWORD ReadMachineValue(const std::string& key, const char* name, std::optional<uint32_t>& number);
DWORD ReadMachineValue(const std::string& key, const char* name, std::string& text);

// Under HKEY_CURRENT_USER.
std::string ReadUserText(const std::string& key, const char* name);

// To write nothing removes the value, and the key if that leaves it empty.
DWORD WriteMachineValue(const std::string& key, const char* name, std::optional<uint32_t> number);
DWORD WriteMachineValue(const std::string& key, const char* name, const std::string& text);

}  // namespace tracelode::record
