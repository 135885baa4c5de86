#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

// The functions of the C library that the call probe times. All are in glibc 2.35, take at most six
// integers or pointers, and do not depend on who calls them, as dlopen does.

// clang-format off

// Each is little more than one system call.
#define TRACELODE_SYSTEM_CALLS(X) \
  X(read) X(write) X(pread) X(pread64) X(pwrite) X(pwrite64) X(readv) X(writev) X(preadv) \
  X(preadv64) X(pwritev) X(pwritev64) X(preadv2) X(preadv64v2) X(pwritev2) X(pwritev64v2) \
  X(__read_chk) X(__pread_chk) X(__pread64_chk) X(open) X(open64) X(openat) X(openat64) \
  X(__open_2) X(__open64_2) X(__openat_2) X(__openat64_2) X(creat) X(creat64) X(close) X(lseek) \
  X(lseek64) X(fcntl) X(fcntl64) X(ioctl) X(flock) X(lockf) X(lockf64) X(fsync) X(fdatasync) \
  X(sync) X(syncfs) X(msync) X(sync_file_range) X(truncate) X(truncate64) X(ftruncate) \
  X(ftruncate64) X(fallocate) X(fallocate64) X(posix_fallocate) X(posix_fallocate64) X(sendfile) \
  X(sendfile64) X(splice) X(copy_file_range) X(stat) X(stat64) X(lstat) X(lstat64) X(fstat) \
  X(fstat64) X(fstatat) X(fstatat64) X(statx) X(access) X(faccessat) X(readlink) X(readlinkat) \
  X(getdents64) X(mkdir) X(mkdirat) X(rmdir) X(unlink) X(unlinkat) X(rename) X(renameat) X(link) \
  X(symlink) X(chmod) X(fchmod) X(socket) X(connect) X(accept) X(accept4) X(shutdown) X(send) \
  X(sendto) X(sendmsg) X(sendmmsg) X(recv) X(recvfrom) X(recvmsg) X(recvmmsg) X(__recv_chk) \
  X(__recvfrom_chk) X(poll) X(ppoll) X(__poll_chk) X(__ppoll_chk) X(select) X(pselect) \
  X(epoll_wait) X(epoll_pwait) X(epoll_ctl) X(sleep) X(usleep) X(nanosleep) X(clock_nanosleep) \
  X(pause) X(sched_yield) X(sigwait) X(sigwaitinfo) X(sigtimedwait) X(sigsuspend) X(wait) \
  X(waitpid) X(wait3) X(wait4) X(waitid) X(msgsnd) X(msgrcv) X(semop) X(semtimedop) \
  X(mq_receive) X(mq_send) X(mmap) X(mmap64) X(munmap) X(mremap) X(mprotect) X(madvise) X(mlock) \
  X(getrandom)

// These often return without the kernel. Their own system calls do not pass through the probe.
#define TRACELODE_LIBRARY_CALLS(X) \
  X(fork) X(system) X(popen) X(pclose) X(posix_spawn) X(posix_spawnp) X(pthread_create) \
  X(pthread_join) X(pthread_timedjoin_np) X(pthread_barrier_wait) X(pthread_mutex_timedlock) \
  X(pthread_mutex_clocklock) \
  X(pthread_cond_clockwait) X(sem_wait) X(sem_timedwait) X(sem_clockwait) X(sem_post) \
  X(thrd_sleep) X(thrd_join) X(cnd_wait) X(cnd_timedwait) X(getaddrinfo) X(getnameinfo) \
  X(gethostbyname) X(realpath) X(opendir) X(fdopendir) X(closedir) X(readdir) X(readdir64) \
  X(scandir) X(scandir64) X(remove) X(fflush) X(fflush_unlocked) \
  X(fseek) X(fseeko) X(fseeko64) X(fread) X(fread_unlocked) X(__fread_chk) \
  X(__fread_unlocked_chk) X(fwrite) X(fwrite_unlocked) X(fgets) X(fgets_unlocked) X(__fgets_chk) \
  X(fputs) X(fputs_unlocked) X(puts) X(getline) X(getdelim) X(__getdelim) X(__uflow) \
  X(__underflow) X(__overflow) X(vprintf) X(__vprintf_chk) \
  X(pthread_cond_wait) X(pthread_cond_timedwait) X(pthread_cond_signal) X(pthread_cond_broadcast)

// These have wrappers of their own.
#define TRACELODE_SPECIAL_CALLS(X) \
  X(syscall) X(pthread_mutex_lock) X(pthread_mutex_unlock) \
  X(pthread_rwlock_rdlock) X(pthread_rwlock_wrlock) X(fopen) X(fopen64) X(vfprintf) \
  X(__vfprintf_chk) X(fclose) X(kill)

// clang-format on

namespace tracelode::probe {

#define TRACELODE_NAME_OF(name) std::string_view(#name),
inline constexpr std::array kTimedFunctions = {TRACELODE_SYSTEM_CALLS(TRACELODE_NAME_OF)
                                                   TRACELODE_LIBRARY_CALLS(TRACELODE_NAME_OF)
                                                       TRACELODE_SPECIAL_CALLS(TRACELODE_NAME_OF)};
#undef TRACELODE_NAME_OF

consteval uint16_t TimedFunction(std::string_view name) {
  return static_cast<uint16_t>(std::find(kTimedFunctions.begin(), kTimedFunctions.end(), name) -
                               kTimedFunctions.begin());
}

}  // namespace tracelode::probe
