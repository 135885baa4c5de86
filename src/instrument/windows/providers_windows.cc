// Registers the two ETW providers, and follows what sessions want of them.

#include "instrument/windows/providers_windows.h"

#include <array>
#include <atomic>
#include <bit>

#include "instrument/hosts.h"

namespace tracelode::instrument {
namespace {

constexpr GUID kJScriptGuid = {
    0x57277741, 0x3638, 0x4a4b, {0xbd, 0xba, 0x0a, 0xc6, 0xe4, 0x5d, 0xa5, 0x6c}};
// Hashed from the name, so that "*Tracelode" finds it.
constexpr GUID kOwnGuid = {
    0xfe8bdfce, 0x5f98, 0x5aba, {0x21, 0xf3, 0x43, 0x35, 0x8d, 0x44, 0x8d, 0x7b}};

enum ControlCode : ULONG { kDisable, kEnable, kCaptureState };

// What sessions ask for. As in ETW, 0 for the level or for `any` means all.
struct Interest {
  bool is_enabled = false;
  UCHAR level = 0;
  uint64_t any = 0;
  uint64_t all = 0;

  bool Takes(UCHAR event_level, uint64_t keyword) const {
    return is_enabled && (level == 0 || event_level <= level) &&
           (any == 0 || (keyword & any) != 0) && (keyword & all) == all;
  }
};

struct Registration {
  std::atomic<REGHANDLE> handle = 0;
  Interest interest;
};

constinit Lock providers_lock;
// ETW calls back before EventRegister() has given the handle that events need.
constinit bool is_registered = false;
constinit std::array<Registration, 2> registrations;
constinit UrlFilters url_filters;

Registration& RegistrationOf(Provider provider) {
  return registrations[static_cast<size_t>(provider)];
}

// Whether any session takes such an event.
bool IsWanted(Provider provider, UCHAR level, uint64_t keyword) {
  return RegistrationOf(provider).interest.Takes(level, keyword);
}

void PublishInterest() {
  Wishes wishes;
  if (IsWanted(Provider::kJScript, kInformational, kRuntimeKeyword))
    wishes.enabled |= TRACELODE_CODE;
  if (IsWanted(Provider::kOwn, kInformational, kMarkerKeyword)) wishes.enabled |= TRACELODE_MARKERS;
  if (IsWanted(Provider::kOwn, kInformational, kCounterKeyword))
    wishes.enabled |= TRACELODE_COUNTERS;
  if (IsWanted(Provider::kOwn, kVerbose, kHeapKeyword)) wishes.enabled |= TRACELODE_HEAPS;
  wishes.url_filters = url_filters;
  Publish(wishes);
}

// As in Chakra, the keywords choose the rundowns, on enabling too. As in V8, a request for the
// state gets one even without them.
void RunDownFor(const Interest& interest, bool is_state_request) {
  const bool wants_start = interest.Takes(kInformational, kStartRundownKeyword);
  const bool wants_end = interest.Takes(kInformational, kEndRundownKeyword);
  if (wants_start) RunDown(Rundown::kAtStart);
  if (wants_end) RunDown(Rundown::kAtEnd);
  if (is_state_request && !wants_start && !wants_end &&
      interest.Takes(kInformational, kRuntimeKeyword)) {
    RunDown(Rundown::kOnRequest);
  }
}

void TakeFilter(ULONG control, const EVENT_FILTER_DESCRIPTOR* filter) {
  constexpr ULONG kSchematized = 0x80000000;
  if (filter != nullptr && filter->Type == kSchematized && filter->Ptr != 0) {
    url_filters = ParseFilterPayload(
        {reinterpret_cast<const uint8_t*>(static_cast<uintptr_t>(filter->Ptr)), filter->Size});
  } else if (control != kCaptureState) {
    url_filters = {};
  }
}

void NTAPI OnControl(LPCGUID /*source*/, ULONG control, UCHAR level, ULONGLONG any, ULONGLONG all,
                     PEVENT_FILTER_DESCRIPTOR filter, PVOID context) {
  if (control > kCaptureState) return;
  const Locked locked(providers_lock);
  Registration& registration = *static_cast<Registration*>(context);
  const bool is_jscript = &registration == &RegistrationOf(Provider::kJScript);
  const Interest interest = {control != kDisable, level, any, all};
  if (control != kCaptureState) registration.interest = interest;
  if (is_jscript) TakeFilter(control, filter);
  if (!is_registered) return;
  PublishInterest();
  if (is_jscript) RunDownFor(interest, control == kCaptureState);
}

bool Register(Provider provider, const GUID& guid) {
  Registration& registration = RegistrationOf(provider);
  REGHANDLE handle = 0;
  if (EventRegister(&guid, OnControl, &registration, &handle) != ERROR_SUCCESS) return false;
  registration.handle = handle;
  return true;
}

}  // namespace

void WriteEvent(Provider provider, const EVENT_DESCRIPTOR& event,
                std::initializer_list<EVENT_DATA_DESCRIPTOR> data, const GUID* activity) {
  // A session counts the events that it has no room for.
  const DWORD error_before = GetLastError();
  EventWriteTransfer(RegistrationOf(provider).handle, &event, activity, nullptr,
                     static_cast<ULONG>(data.size()),
                     const_cast<EVENT_DATA_DESCRIPTOR*>(data.begin()));
  SetLastError(error_before);
}

bool StartBackEnd() {
  if (is_registered) return true;
  if (!Register(Provider::kJScript, kJScriptGuid) || !Register(Provider::kOwn, kOwnGuid)) {
    StopBackEnd();
    return false;
  }
  // It also has ETW heed the types of data descriptors. mingw-w64 lacks its name.
  const auto set_traits = std::bit_cast<EVENT_INFO_CLASS>(2);
  EventSetInformation(RegistrationOf(Provider::kOwn).handle, set_traits,
                      const_cast<char*>(kOwnTraits), sizeof(kOwnTraits));

  const Locked locked(providers_lock);
  is_registered = true;
  PublishInterest();
  RunDownFor(RegistrationOf(Provider::kJScript).interest, /*is_state_request=*/true);
  return true;
}

void StopBackEnd() {
  // Without the lock, since this waits for callbacks.
  for (Registration& registration : registrations) {
    if (const REGHANDLE handle = registration.handle.exchange(0)) EventUnregister(handle);
    registration.interest = {};
  }
  is_registered = false;
  url_filters = {};
  PublishInterest();
}

}  // namespace tracelode::instrument
