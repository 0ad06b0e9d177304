#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "base/types.h"
#include "runtime/status.h"

namespace wavetank {

// The objects of one kind that the client holds handles to. A handle is looked up and never dereferenced, so a stale
// or made-up one gives the kind's error status.
template <typename T>
class HandleTable {
 public:
  explicit HandleTable(hsa_status_t invalid) : invalid_(invalid) {}

  // With no `handle`, picks one that has never been used.
  u64 add(std::shared_ptr<T> object, u64 handle = 0) {
    const std::scoped_lock lock(mutex_);
    if (handle == 0) handle = ++last_handle_;
    objects_.emplace(handle, std::move(object));
    return handle;
  }

  std::shared_ptr<T> get(u64 handle) const {
    const std::scoped_lock lock(mutex_);
    const auto found = objects_.find(handle);
    require(found != objects_.end(), invalid_);
    return found->second;
  }

  std::shared_ptr<T> take(u64 handle) {
    const std::scoped_lock lock(mutex_);
    auto node = objects_.extract(handle);
    require(!node.empty(), invalid_);
    return std::move(node.mapped());
  }

  void erase(u64 handle) {
    const std::scoped_lock lock(mutex_);
    objects_.erase(handle);
  }

  std::vector<std::shared_ptr<T>> all() const {
    const std::scoped_lock lock(mutex_);
    std::vector<std::shared_ptr<T>> objects;
    objects.reserve(objects_.size());
    for (const auto& [handle, object] : objects_) objects.push_back(object);
    return objects;
  }

 private:
  const hsa_status_t invalid_;
  mutable std::mutex mutex_;
  std::unordered_map<u64, std::shared_ptr<T>> objects_;
  u64 last_handle_ = 0;
};

}  // namespace wavetank
