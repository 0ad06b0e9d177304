#pragma once

#include <memory>

#include "base/types.h"

namespace wavetank::race {

// A vector clock: a count for each key, which is zero until it is raised.
//
// In a look-back scan each workgroup knows of all those before it, so flat vectors would take time and memory in the
// square of the grid. This is a tree that never changes once made. A copy shares all of it, and a join visits only the
// branches in which the two differ.
class Clock {
 public:
  bool empty() const { return root_ == nullptr; }
  u32 at(u64 key) const;

  void raise(u64 key, u32 count);
  void join(const Clock& other) {
    if (other.root_ != nullptr && other.root_ != root_) root_ = merged(root_, other.root_);
  }

 private:
  struct Node;
  using Tree = std::shared_ptr<const Node>;

  static Tree merged(const Tree& ours, const Tree& theirs);

  Tree root_;
};

}  // namespace wavetank::race
