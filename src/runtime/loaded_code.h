#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "binary/code_object.h"
#include "exec/kernel.h"
#include "runtime/agent.h"
#include "runtime/mapping.h"

namespace wavetank {

// One code object, laid out in memory for one agent.
class LoadedCode {
 public:
  // Gives the address of a symbol that is defined elsewhere.
  using Resolver = std::function<std::optional<u64>(std::string_view name)>;

  // Throws an Error if no device could load it.
  static void check_format(const CodeObject& object);

  // Copies `bytes`. Throws an Error if they are damaged, and an HsaError if they cannot run on `agent`.
  LoadedCode(MemoryMap& memory, const Agent& agent, ByteView bytes);

  // Applies the relocations, after which its kernels may be launched.
  void link(const Resolver& resolve);

  const Agent& agent() const { return agent_; }
  const CodeObject& object() const { return object_; }
  // What is added to the file's addresses.
  u64 base() const { return image_.address(); }
  bool holds(u64 address) const { return address - base() < image_size_; }
  u64 address_of(const Symbol& symbol) const { return symbol.absolute ? symbol.address : base() + symbol.address; }

  const std::vector<KernelCode>& kernels() const { return kernels_; }
  const KernelCode* find_kernel(u64 descriptor_address) const;
  // The symbols that other code objects and the host may name, apart from kernels.
  const std::vector<Symbol>& variables() const { return variables_; }

  // Prepares one of `kernels()` when it is first asked for. Throws an Error that says why it cannot be launched.
  // `finish` has it before anyone else does.
  std::shared_ptr<Kernel> prepared(const KernelCode& kernel, const std::function<void(Kernel&)>& finish = {});

 private:
  void load(const Segment& segment);
  void relocate(const Relocation& relocation, const Resolver& resolve);

  MemoryMap& memory_;
  const Agent& agent_;
  // The client may free its copy, and a report needs the symbols and the debug information.
  const std::vector<u8> file_;
  const CodeObject object_;
  const u64 image_size_;
  Mapping image_;
  std::deque<Grant> grants_;
  std::vector<KernelCode> kernels_;  // By descriptor address.
  std::vector<Symbol> variables_;

  std::mutex mutex_;
  bool linked_ = false;
  std::vector<std::shared_ptr<Kernel>> prepared_;  // Beside `kernels_`.
};

// Finds loaded code by address. It owns none: code is unloaded when its last owner lets go of it.
class CodeRegistry {
 public:
  void add(const std::shared_ptr<LoadedCode>& code);
  std::shared_ptr<LoadedCode> find(u64 address) const;

 private:
  mutable std::mutex mutex_;
  std::map<u64, std::weak_ptr<LoadedCode>> by_base_;
};

}  // namespace wavetank
