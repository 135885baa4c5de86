#pragma once

#ifdef _WIN32
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>
#else
#include <pthread.h>
#endif

namespace tracelode::instrument {

// std::mutex would need the C++ library.
class Lock {
 public:
#ifdef _WIN32
  void Take() {
    AcquireSRWLockExclusive(&lock_);
  }
  void Give() {
    ReleaseSRWLockExclusive(&lock_);
  }

 private:
  SRWLOCK lock_ = SRWLOCK_INIT;
#else
  void Take() {
    pthread_mutex_lock(&lock_);
  }
  void Give() {
    pthread_mutex_unlock(&lock_);
  }

 private:
  pthread_mutex_t lock_ = PTHREAD_MUTEX_INITIALIZER;
#endif
};

class Locked {
 public:
  explicit Locked(Lock& lock) : lock_(lock) { lock_.Take(); }
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  ~Locked() { lock_.Give(); }

 private:
  Lock& lock_;
};

}  // namespace tracelode::instrument
