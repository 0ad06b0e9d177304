#include "binary/metadata.h"

#include <fmt/core.h>
#include <llvm/BinaryFormat/ELF.h>
#include <llvm/BinaryFormat/MsgPackReader.h>

#include <limits>

#include "binary/code_object.h"
#include "binary/metadata_yaml.h"

namespace wavetank {
namespace {

using llvm::msgpack::Object;
using llvm::msgpack::Type;

// Reads values straight into their fields. Building LLVM's document tree first takes many times as long.
class MessagePack {
 public:
  explicit MessagePack(ByteView note) : note_(note), reader_(llvm::StringRef(note.text())) {}

  // `read_value` takes the key, and must read or skip the value.
  template <typename Function>
  void map(Function read_value) {
    for (size_t left = next(Type::Map, "a map").Length; left != 0; --left) {
      key_ = string();
      read_value(key_);
    }
  }

  template <typename Function>
  void list(Function read_element) {
    const Object head = next();
    if (head.Kind == Type::Nil) return;
    if (head.Kind != Type::Array) fail("a list");
    for (size_t left = head.Length; left != 0; --left) read_element();
  }

  std::string_view string() { return next(Type::String, "a string").Raw; }
  bool boolean() { return next(Type::Boolean, "true or false").Bool; }

  // The assembler types a scalar by its looks, so that a name such as `n` or `y` is stored as a boolean.
  std::string label() {
    const Object value = next();
    if (value.Kind == Type::Map || value.Kind == Type::Array) fail("a string");
    return value.Kind == Type::String ? value.Raw.str() : "";
  }

  u32 number() {
    const Object value = next();
    if ((value.Kind != Type::UInt && value.Kind != Type::Int) || value.UInt > std::numeric_limits<u32>::max())
      fail("a number from 0 to 4294967295");
    return value.UInt;
  }

  // Counts in place of recursing, so that any nesting is safe.
  void skip() {
    for (u64 left = 1; left != 0; --left) {
      const Object value = next();
      if (value.Kind == Type::Array) left += value.Length;
      if (value.Kind == Type::Map) left += 2 * value.Length;
    }
  }

 private:
  Object next() {
    Object value;
    llvm::Expected<bool> present = reader_.read(value);
    if (!present || !*present) {
      llvm::consumeError(present.takeError());
      fail("more MessagePack");
    }
    return value;
  }

  Object next(Type type, std::string_view what) {
    const Object value = next();
    if (value.Kind != type) fail(what);
    return value;
  }

  // LLVM's reader does not tell its position, so the last key stands for it.
  [[noreturn]] void fail(std::string_view what) const {
    if (key_.empty()) note_.throw_expected(0, fmt::format("{} in the metadata", what));
    note_.throw_expected(key_.data() - note_.text().data(),
                         fmt::format("{} after the metadata key '{}'", what, key_.substr(0, 64)));
  }

  ByteView note_;
  llvm::msgpack::Reader reader_;
  std::string_view key_;
};

template <typename Record, typename T>
struct Key {
  std::string_view name;
  T Record::* field;
};

constexpr Key<KernelArgument, std::string> kArgumentLabels[] = {
    {".name", &KernelArgument::name},
    {".type_name", &KernelArgument::type_name},
    {".value_kind", &KernelArgument::value_kind},
    {".address_space", &KernelArgument::address_space},
};

constexpr Key<KernelArgument, u32> kArgumentNumbers[] = {
    {".offset", &KernelArgument::offset},
    {".size", &KernelArgument::size},
    {".pointee_align", &KernelArgument::pointee_align},
};

constexpr Key<KernelMetadata, std::string> kKernelLabels[] = {
    {".name", &KernelMetadata::name},
    {".symbol", &KernelMetadata::symbol},
    {".language", &KernelMetadata::language},
    {".kind", &KernelMetadata::kind},
};

constexpr Key<KernelMetadata, u32> kKernelNumbers[] = {
    {".kernarg_segment_size", &KernelMetadata::kernarg_segment_size},
    {".kernarg_segment_align", &KernelMetadata::kernarg_segment_align},
    {".group_segment_fixed_size", &KernelMetadata::group_segment_fixed_size},
    {".private_segment_fixed_size", &KernelMetadata::private_segment_fixed_size},
    {".wavefront_size", &KernelMetadata::wavefront_size},
    {".max_flat_workgroup_size", &KernelMetadata::max_flat_workgroup_size},
    {".sgpr_count", &KernelMetadata::sgpr_count},
    {".vgpr_count", &KernelMetadata::vgpr_count},
    {".agpr_count", &KernelMetadata::agpr_count},
    {".sgpr_spill_count", &KernelMetadata::sgpr_spill_count},
    {".vgpr_spill_count", &KernelMetadata::vgpr_spill_count},
};

template <typename Record, typename T, size_t N>
T* find_field(Record& record, const Key<Record, T> (&keys)[N], std::string_view name) {
  for (const auto& key : keys)
    if (key.name == name) return &(record.*key.field);
  return nullptr;
}

KernelArgument read_argument(MessagePack& in) {
  KernelArgument argument;
  in.map([&](std::string_view key) {
    if (u32* number = find_field(argument, kArgumentNumbers, key)) {
      *number = in.number();
    } else if (std::string* label = find_field(argument, kArgumentLabels, key)) {
      *label = in.label();
    } else {
      in.skip();
    }
  });
  return argument;
}

KernelMetadata read_kernel(MessagePack& in, Arguments arguments) {
  KernelMetadata kernel;
  in.map([&](std::string_view key) {
    if (u32* number = find_field(kernel, kKernelNumbers, key)) {
      *number = in.number();
    } else if (std::string* label = find_field(kernel, kKernelLabels, key)) {
      *label = in.label();
    } else if (key == ".uses_dynamic_stack") {
      kernel.uses_dynamic_stack = in.boolean();
    } else if (key == ".reqd_workgroup_size") {
      size_t axis = 0;
      in.list([&] { kernel.reqd_workgroup_size[axis++ % 3] = in.number(); });
    } else if (key == ".args" && arguments == Arguments::kRead) {
      in.list([&] { kernel.args.push_back(read_argument(in)); });
    } else {
      in.skip();
    }
  });
  return kernel;
}

void append_message_pack(ByteView note, Arguments arguments, Metadata& metadata) {
  MessagePack in(note);
  in.map([&](std::string_view key) {
    if (key == "amdhsa.kernels") {
      in.list([&] { metadata.kernels.push_back(read_kernel(in, arguments)); });
    } else if (key == "amdhsa.printf") {
      in.list([&] { metadata.printf_formats.emplace_back(in.string()); });
    } else {
      in.skip();
    }
  });
}

}  // namespace

Metadata read_metadata(const CodeObject& object, Arguments arguments) {
  Metadata metadata;
  for (const ElfFile::Note& note : object.elf().notes()) {
    if (note.owner == "AMDGPU" && note.type == llvm::ELF::NT_AMDGPU_METADATA)
      append_message_pack(note.contents, arguments, metadata);
    if (note.owner == "AMD" && note.type == llvm::ELF::NT_AMD_HSA_METADATA)
      append_yaml_metadata(note.contents, metadata);
  }
  return metadata;
}

}  // namespace wavetank
