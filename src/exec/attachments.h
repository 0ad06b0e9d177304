#pragma once

#include <memory>
#include <vector>

namespace wavetank {

// What observers keep with a wave, a workgroup, a thread, a launch or a kernel: at most one object of each type.
// Any number of threads may get an object that exists, but making one must not overlap with any other use.
class Attachments {
 public:
  // Makes it if there is none.
  template <typename T>
  T& get() {
    if (T* found = find<T>()) [[likely]]
      return *found;
    return make<T>();
  }

  template <typename T>
  T* find() const {
    return kSlot<T> < objects_.size() ? static_cast<T*>(objects_[kSlot<T>].get()) : nullptr;
  }

 private:
  template <typename T>
  [[gnu::noinline]] T& make() {
    if (objects_.size() <= kSlot<T>) objects_.resize(kSlot<T> + 1);
    objects_[kSlot<T>] = std::make_shared<T>();
    return *find<T>();
  }

  static inline size_t slot_count = 0;
  template <typename T>
  static inline const size_t kSlot = slot_count++;

  std::vector<std::shared_ptr<void>> objects_;
};

}  // namespace wavetank
