#include "launch/kernel_signature.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/bits.h"
#include "base/error.h"
#include "base/numbers_text.h"
#include "binary/demangle.h"
#include "binary/kernel_descriptor.h"

namespace wavetank {
namespace {

// HIP allows 4 KiB of arguments, and OpenCL somewhat more.
constexpr u32 kMostKernargBytes = 1 << 20;

bool remove_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

// The number in "float const*", "float4", "float vector[4]" and "HIP_vector_type<float, 4u>".
const ScalarType* scalar_in(std::string_view type, bool is_pointer) {
  remove_suffix(type, " restrict");
  if (is_pointer && !remove_suffix(type, "*")) return nullptr;
  if (type.size() > 4 && type.substr(type.size() - 4).starts_with(" AS")) type.remove_suffix(4);
  remove_suffix(type, " volatile");
  remove_suffix(type, " const");
  constexpr std::string_view kHipVector = "HIP_vector_type<";
  if (type.starts_with(kHipVector)) type = type.substr(kHipVector.size(), type.find(',') - kHipVector.size());
  type = type.substr(0, type.find(" vector["));
  // "float16" is OpenCL's vector here, and "f32" could be any struct, so neither is looked up as it stands.
  if (type != "_Float16" && type.find("bf") == std::string_view::npos) {
    type = type.substr(0, type.find_last_not_of("0123456789") + 1);
  }
  return find_scalar_type(type);
}

Parameter parameter_of(const KernelArgument& argument, const std::string& type) {
  Parameter parameter{.offset = argument.offset,
                      .size = argument.size,
                      .pointee_alignment = argument.pointee_align,
                      .name = argument.name,
                      .type = argument.type_name.empty() ? type : argument.type_name};
  if (argument.value_kind == "global_buffer") {
    parameter.kind = Parameter::Kind::kPointer;
  } else if (argument.value_kind == "dynamic_shared_pointer") {
    parameter.kind = Parameter::Kind::kLds;
  } else if (argument.value_kind != "by_value") {
    throw Error("it has a parameter of the kind '{}', which wavetank cannot pass", argument.value_kind);
  }
  parameter.scalar = scalar_in(parameter.type, parameter.kind != Parameter::Kind::kValue);
  return parameter;
}

std::string describe(const Parameter& parameter) {
  std::string text = parameter.type;
  if (parameter.kind == Parameter::Kind::kLds) {
    text = text.empty() ? "<LDS>" : "local " + text;
  } else if (text.empty()) {
    text = parameter.kind == Parameter::Kind::kPointer ? "<pointer>" : fmt::format("<{} bytes>", parameter.size);
  } else if (parameter.kind == Parameter::Kind::kValue && parameter.scalar == nullptr) {
    text += fmt::format(" <{} bytes>", parameter.size);
  }
  return parameter.name.empty() ? text : text + ' ' + parameter.name;
}

// Why bytes of the right size would still mean something else to the kernel. Empty if they would not.
std::string_view mismatch(Argument::Holds holds, const Parameter& parameter) {
  using enum Argument::Holds;
  const bool is_pointer = parameter.kind == Parameter::Kind::kPointer;
  if (holds == kPointer) return is_pointer || parameter.scalar == nullptr ? "" : "a pointer, but must be a number";
  if (is_pointer) return holds == kFloat ? "a float, but must be a pointer" : "";
  if (parameter.scalar == nullptr || parameter.scalar->size != parameter.size) return "";
  if (parameter.scalar->is_integer()) return holds == kFloat ? "a float, but must be an integer" : "";
  return holds == kInteger ? "an integer, but must be a float" : "";
}

u32 narrowed(u64 value, std::string_view what) {
  constexpr u32 kMost = std::numeric_limits<u32>::max();
  if (value > kMost) throw Error("the launch has {} {}, and a dispatch can hold no more than {}", value, what, kMost);
  return value;
}

}  // namespace

Argument Argument::lds(u32 size) {
  Argument argument(u32{0});
  argument.lds_bytes = size;
  return argument;
}

Argument Argument::pointer(u64 address) {
  Argument argument(address);
  argument.holds = Holds::kPointer;
  return argument;
}

// Reads from the right, as the name may hold parentheses of its own.
FunctionName::FunctionName(std::string_view demangled) : name(demangled) {
  if (!demangled.ends_with(')')) return;
  size_t end = demangled.size() - 1;
  for (size_t at = end, depth = 0; at-- != 0;) {
    const char character = demangled[at];
    if (depth == 0 && (character == ',' || character == '(')) {
      const size_t start = at + (character == ',' ? 2 : 1);
      if (start < end) parameter_types.emplace_back(demangled.substr(start, end - start));
      end = at;
      if (character == '(') break;
    }
    if (character == ')' || character == '>') ++depth;
    if ((character == '(' || character == '<') && depth != 0) --depth;
  }
  std::ranges::reverse(parameter_types);
  name = demangled.substr(0, end);
  if (name.starts_with("void ")) name.erase(0, name.find(' ') + 1);
}

KernelSignature::KernelSignature(const CodeObject& object, const KernelCode& kernel, const Metadata& metadata)
    : demangled_(demangle(kernel.name)) {
  const KernelDescriptor descriptor(*object.target().processor, kernel.descriptor);
  kernarg_bytes_ = descriptor.field("kernarg_size");
  lds_bytes_ = descriptor.field("group_segment_fixed_size");
  scratch_bytes_ = descriptor.field("private_segment_fixed_size");
  has_unbounded_stack_ = descriptor.field("uses_dynamic_stack") != 0;

  const auto found = std::ranges::find(metadata.kernels, kernel.symbol, &KernelMetadata::symbol);
  if (found != metadata.kernels.end()) {
    metadata_ = *found;
    kernarg_bytes_ = std::max(kernarg_bytes_, found->kernarg_segment_size);
    has_unbounded_stack_ = has_unbounded_stack_ || found->uses_dynamic_stack;
  }
  try {
    if (kernarg_bytes_ > kMostKernargBytes) {
      throw Error("it has {} bytes of arguments, and the limit is {}", kernarg_bytes_, kMostKernargBytes);
    }
    if (!metadata_) return;
    std::vector<std::string> types = FunctionName(demangled_).parameter_types;
    const size_t count = std::ranges::count(found->args, false, &KernelArgument::is_hidden);
    if (types.size() != count) types.assign(count, "");
    for (const KernelArgument& argument : found->args) {
      if (u64{argument.offset} + argument.size > kernarg_bytes_) {
        throw Error("its metadata puts an argument beyond the {} bytes that they have", kernarg_bytes_);
      }
      if (!argument.is_hidden()) parameters_.push_back(parameter_of(argument, types[parameters_.size()]));
    }
  } catch (const Error& error) {
    throw Error("cannot launch {}: {}", demangled_, error.what());
  }
}

std::string KernelSignature::text() const {
  if (!metadata_) return fmt::format("{}, with no metadata and {} bytes of arguments", demangled_, kernarg_bytes_);
  std::vector<std::string> parts(parameters_.size());
  std::ranges::transform(parameters_, parts.begin(), describe);
  return fmt::format("{}({})", FunctionName(demangled_).name, fmt::join(parts, ", "));
}

void KernelSignature::refuse(std::string_view problem) const { throw Error("{}; the kernel is {}", problem, text()); }

void KernelSignature::check_count(size_t arguments) const {
  if (!metadata_ || arguments == parameters_.size()) return;
  refuse(fmt::format("expected {}, but got {}", counted(parameters_.size(), "argument"), arguments));
}

void KernelSignature::check_block(const Dim3& block) const {
  if (!metadata_) return;
  const Dim3& required = metadata_->reqd_workgroup_size;
  if (required != Dim3{} && required != block) {
    refuse(fmt::format("the block is {}, but must be {}", fmt::join(block, ","), fmt::join(required, ",")));
  }
  const u32 most = metadata_->max_flat_workgroup_size;
  if (most != 0 && f64(block[0]) * block[1] * block[2] > most) {
    refuse(fmt::format("the block is {}, but the kernel was compiled for at most {} work-items", fmt::join(block, ","),
                       most));
  }
}

std::string KernelSignature::pack(std::span<const Argument> arguments) const {
  std::string packed;
  for (const Argument& argument : arguments) {
    if (argument.lds_bytes) refuse("an argument can be LDS only where metadata says so");
    packed.resize(round_up(packed.size(), argument.alignment));
    packed += argument.bytes;
  }
  // Old descriptors do not give the size.
  if (kernarg_bytes_ != 0 && round_up(packed.size(), 8) != round_up(kernarg_bytes_, 8)) {
    refuse(fmt::format("the arguments take {} bytes", packed.size()));
  }
  return packed;
}

LaunchLayout KernelSignature::lay_out(const LaunchShape& shape, std::span<const Argument> arguments) const {
  check_count(arguments.size());
  check_block(shape.block);
  LaunchLayout layout{.kernarg = metadata_ ? std::string(kernarg_bytes_, '\0') : pack(arguments)};
  u64 lds_end = u64{lds_bytes_} + shape.lds_bytes;
  for (size_t index = 0; index < parameters_.size(); ++index) {
    const Parameter& parameter = parameters_[index];
    Argument argument = arguments[index];
    if (argument.lds_bytes.has_value() != (parameter.kind == Parameter::Kind::kLds)) {
      refuse(fmt::format("argument {} {} be a size of LDS", index + 1, argument.lds_bytes ? "cannot" : "must"));
    }
    if (argument.lds_bytes) {
      const u64 start = round_up(lds_end, std::max(parameter.pointee_alignment, 1U));
      lds_end = start + *argument.lds_bytes;
      argument = parameter.size == sizeof(u64) ? Argument(start) : Argument(u32(start));
    }
    if (argument.bytes.size() != parameter.size) {
      refuse(
          fmt::format("argument {} has {} bytes, but must have {}", index + 1, argument.bytes.size(), parameter.size));
    }
    if (const std::string_view wrong = mismatch(argument.holds, parameter); !wrong.empty()) {
      refuse(fmt::format("argument {} is {}", index + 1, wrong));
    }
    layout.kernarg.replace(parameter.offset, parameter.size, argument.bytes);
  }

  for (size_t axis = 0; axis < layout.workitems.size(); ++axis) {
    layout.workitems[axis] = narrowed(u64{shape.grid[axis]} * shape.block[axis], "work-items along one axis");
  }
  layout.lds_bytes = narrowed(lds_end, "bytes of LDS");
  layout.dynamic_lds_bytes = layout.lds_bytes - lds_bytes_;
  layout.scratch_bytes =
      narrowed(u64{scratch_bytes_} + (has_unbounded_stack_ ? shape.stack_bytes : 0), "bytes of stack");
  return layout;
}

}  // namespace wavetank
