#include "base/system.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <thread>

#ifdef __APPLE__
#include <crt_externs.h>
#else
#include <link.h>
#include <sched.h>
#include <sys/inotify.h>
#endif

namespace quern::system {
namespace {

std::int64_t nanoseconds(const timespec& time) { return (time.tv_sec * 1'000'000'000LL) + time.tv_nsec; }

// The library, or the program if that has the library's code in it.
std::filesystem::path own_file() {
  Dl_info holder{};
#ifdef __APPLE__
  dladdr(reinterpret_cast<const void*>(&own_file), &holder);
  return std::filesystem::canonical(holder.dli_fname);
#else
  link_map* loaded = nullptr;
  dladdr1(reinterpret_cast<const void*>(&own_file), &holder, reinterpret_cast<void**>(&loaded), RTLD_DL_LINKMAP);
  return loaded->l_name[0] != '\0' ? loaded->l_name : std::filesystem::read_symlink("/proc/self/exe");
#endif
}

}  // namespace

#ifdef __APPLE__

std::int64_t modified_ns(const struct stat& status) { return nanoseconds(status.st_mtimespec); }
std::int64_t changed_ns(const struct stat& status) { return nanoseconds(status.st_ctimespec); }
bool exchange(const std::string& a, const std::string& b) { return renamex_np(a.c_str(), b.c_str(), RENAME_SWAP) == 0; }
bool flush_to_disk(int descriptor) { return fcntl(descriptor, F_BARRIERFSYNC) == 0 || fsync(descriptor) == 0; }
void start_flush(int /*descriptor*/) {}
int open_bell() { return -1; }
bool ring_on_change(int /*bell*/, const std::string& /*folder*/) { return false; }
int cores() { return static_cast<int>(std::max(1U, std::thread::hardware_concurrency())); }
char** environment() { return *_NSGetEnviron(); }

#else

std::int64_t modified_ns(const struct stat& status) { return nanoseconds(status.st_mtim); }
std::int64_t changed_ns(const struct stat& status) { return nanoseconds(status.st_ctim); }

bool exchange(const std::string& a, const std::string& b) {
  return renameat2(AT_FDCWD, a.c_str(), AT_FDCWD, b.c_str(), RENAME_EXCHANGE) == 0;
}

bool flush_to_disk(int descriptor) { return fdatasync(descriptor) == 0; }
void start_flush(int descriptor) { sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE); }

int open_bell() { return inotify_init1(IN_NONBLOCK | IN_CLOEXEC); }

bool ring_on_change(int bell, const std::string& folder) {
  return inotify_add_watch(bell, folder.c_str(), IN_CLOSE_WRITE | IN_MOVE | IN_CREATE | IN_DELETE | IN_ATTRIB) >= 0;
}

int cores() {
  static const int count = [] {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  }();
  return count;
}

char** environment() { return environ; }

#endif

const std::string& module_dir() {
  static const std::string dir = [] {
    const auto file = std::filesystem::absolute(own_file());
    return file.parent_path() / (file.filename().string().starts_with("libquern.") ? "quern" : "../lib/quern");
  }();
  return dir;
}

}  // namespace quern::system
