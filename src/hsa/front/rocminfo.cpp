// Before it calls HSA, rocminfo looks for AMD's kernel module with popen and for its device with open, and gives up
// if either is missing. This library comes before libc in its search order, so it can answer those two calls.
// Every other call, and every call in another program, goes on to the function that it would have reached.
#undef _FORTIFY_SOURCE  // It would define `open` in the header.

#include <dlfcn.h>
#include <fcntl.h>

#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstring>

namespace {

bool is_rocminfo_asking(const char* argument, const char* probe) {
  return std::strcmp(program_invocation_short_name, "rocminfo") == 0 && std::strcmp(argument, probe) == 0;
}

template <typename Function>
Function* next_definition(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

extern "C" [[gnu::visibility("default")]] FILE* popen(const char* command, const char* mode) {
  static const auto next = next_definition<decltype(popen)>("popen");
  return next(is_rocminfo_asking(command, "lsmod | grep amdgpu") ? "echo amdgpu" : command, mode);
}

extern "C" [[gnu::visibility("default")]] int open(const char* path, int flags, ...) {
  static const auto next = next_definition<decltype(open)>("open");
  mode_t mode = 0;
  if ((flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE) {
    va_list arguments;
    va_start(arguments, flags);
    mode = va_arg(arguments, mode_t);
    va_end(arguments);
  }
  return next(is_rocminfo_asking(path, "/dev/kfd") ? "/dev/null" : path, flags, mode);
}
