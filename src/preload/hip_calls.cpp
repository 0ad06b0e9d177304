// HIP answers a second free, or a copy that is too long, with a status that programs seldom read, and the runtime
// below it never hears of the call. So `run --check memory` preloads this library, which tells the runtime and then
// lets HIP do as it would have done.
#include <wavetank/pool.h>

#include <atomic>

namespace {

constexpr int kHipSuccess = 0, kHipErrorNotInitialized = 3;

// One of HIP's own functions.
class Real {
 public:
  explicit constexpr Real(const char* name) : name_(name) {}

  template <typename... Arguments>
  int operator()(Arguments... arguments) {
    if (address_ == nullptr) address_ = find();
    if (address_ == nullptr) return kHipErrorNotInitialized;
    return reinterpret_cast<int (*)(Arguments...)>(address_.load())(arguments...);
  }

 private:
  void* find() const {
    if (void* next = dlsym(RTLD_NEXT, name_)) return next;
    // An interpreter's extension may have loaded HIP for itself alone.
    void* found = nullptr;
    for (char library[] = "libamdhip64.so.9"; found == nullptr && library[sizeof library - 2] >= '4';
         --library[sizeof library - 2]) {
      if (void* hip = dlopen(library, RTLD_LAZY | RTLD_NOLOAD)) found = dlsym(hip, name_);
    }
    return found;
  }

  const char* name_;
  std::atomic<void*> address_ = nullptr;
};

template <typename... Rest>
int copy(Real& real, void* to, const void* from, size_t size, Rest... rest) {
  wavetank_tell(kWavetankCopyReads, from, size);
  wavetank_tell(kWavetankCopyWrites, to, size);
  return real(to, from, size, rest...);
}

template <typename... Rest>
int fill(Real& real, void* to, int value, size_t size, Rest... rest) {
  wavetank_tell(kWavetankFillWrites, to, size);
  return real(to, value, size, rest...);
}

// HIP allocates for itself too, even within these calls, and frees little of that.
template <typename... Rest>
int allocate(Real& real, void** result, Rest... rest) {
  const int status = real(result, rest...);
  if (status == kHipSuccess) wavetank_tell(kWavetankProgramAllocated, *result, 0);
  return status;
}

int release(Real& real, void* address) {
  // HIP frees a whole allocation for any address in it.
  wavetank_tell(kWavetankFreeAsked, address, 0);
  const int status = real(address);
  if (status != kHipSuccess) wavetank_tell(kWavetankFreeRefused, address, 0);
  return status;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and lists.
#define WAVETANK_WRAP(name, how, parameters, ...) \
  extern "C" int name parameters {                \
    static constinit Real real(#name);            \
    return how(real, __VA_ARGS__);                \
  }
// NOLINTEND(bugprone-macro-parentheses)

// NOLINTBEGIN(readability-identifier-naming): HIP chose the names.
// clang-format off
WAVETANK_WRAP(hipMalloc, allocate, (void** result, size_t size), result, size)
WAVETANK_WRAP(hipHostMalloc, allocate, (void** result, size_t size, unsigned flags), result, size, flags)
WAVETANK_WRAP(hipMallocManaged, allocate, (void** result, size_t size, unsigned flags), result, size, flags)
WAVETANK_WRAP(hipExtMallocWithFlags, allocate, (void** result, size_t size, unsigned flags), result, size, flags)
WAVETANK_WRAP(hipMallocPitch, allocate, (void** result, size_t* pitch, size_t width, size_t height), result, pitch, width, height)
WAVETANK_WRAP(hipFree, release, (void* at), at)
WAVETANK_WRAP(hipHostFree, release, (void* at), at)
WAVETANK_WRAP(hipMemset, fill, (void* to, int value, size_t size), to, value, size)
WAVETANK_WRAP(hipMemsetAsync, fill, (void* to, int value, size_t size, void* stream), to, value, size, stream)
WAVETANK_WRAP(hipMemcpy, copy, (void* to, void* from, size_t size, int kind), to, from, size, kind)
WAVETANK_WRAP(hipMemcpyAsync, copy, (void* to, void* from, size_t size, int kind, void* stream), to, from, size, kind, stream)
WAVETANK_WRAP(hipMemcpyWithStream, copy, (void* to, void* from, size_t size, int kind, void* stream), to, from, size, kind, stream)
WAVETANK_WRAP(hipMemcpyHtoD, copy, (void* to, void* from, size_t size), to, from, size)
WAVETANK_WRAP(hipMemcpyDtoH, copy, (void* to, void* from, size_t size), to, from, size)
WAVETANK_WRAP(hipMemcpyDtoD, copy, (void* to, void* from, size_t size), to, from, size)
WAVETANK_WRAP(hipMemcpyHtoDAsync, copy, (void* to, void* from, size_t size, void* stream), to, from, size, stream)
WAVETANK_WRAP(hipMemcpyDtoHAsync, copy, (void* to, void* from, size_t size, void* stream), to, from, size, stream)
WAVETANK_WRAP(hipMemcpyDtoDAsync, copy, (void* to, void* from, size_t size, void* stream), to, from, size, stream)
// clang-format on
// NOLINTEND(readability-identifier-naming)
