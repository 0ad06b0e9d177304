// LLVM has a schema for this YAML, but it rejects whole files for a key that an early compiler left out or added, and
// prints to standard error. So the document is walked with LLVM's plain parser.

#include "binary/metadata_yaml.h"

#include <fmt/core.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/YAMLParser.h>

#include <algorithm>

#include "base/bits.h"

namespace wavetank {
namespace {

using llvm::yaml::Node;

// The parser recurses to skip a value. Real metadata is six levels deep.
constexpr unsigned kMaxDepth = 32;

// A whole document in memory, as LLVM's parser can be walked only once and in order.
struct Value {
  std::string key;  // If it is in a map.
  std::string text;
  std::vector<Value> elements;
  u64 offset = 0;

  const Value& operator[](std::string_view name) const {
    static const Value kAbsent;
    for (const Value& element : elements)
      if (element.key == name) return element;
    return kAbsent;
  }
};

class Translator {
 public:
  explicit Translator(ByteView note) : note_(note), text_(note.text().substr(0, note.text().find('\0'))) {}

  void append_to(Metadata& metadata) const {
    const Value root = parse();
    for (const Value& format : root["Printf"].elements) metadata.printf_formats.push_back(format.text);
    for (const Value& entry : root["Kernels"].elements) metadata.kernels.push_back(kernel(entry));
  }

 private:
  u64 offset_of(llvm::SMLoc place) const { return place.isValid() ? place.getPointer() - text_.data() : 0; }

  Value parse() const {
    llvm::SourceMgr sources;
    llvm::SMDiagnostic failure;
    sources.setDiagHandler([](const llvm::SMDiagnostic& d, void* kept) { *static_cast<llvm::SMDiagnostic*>(kept) = d; },
                           &failure);
    llvm::yaml::Stream stream(text_, sources);
    Value root = convert(stream.begin()->getRoot(), 0);
    if (stream.failed())
      note_.throw_expected(offset_of(failure.getLoc()), fmt::format("YAML metadata ({})", failure.getMessage().str()));
    return root;
  }

  Value convert(Node* node, unsigned depth) const {
    if (node == nullptr) return {};
    Value value{.offset = offset_of(node->getSourceRange().Start)};
    if (depth > kMaxDepth)
      note_.throw_expected(value.offset, fmt::format("metadata at most {} levels deep", kMaxDepth));
    if (auto* scalar = llvm::dyn_cast<llvm::yaml::ScalarNode>(node)) {
      llvm::SmallString<64> storage;
      value.text = scalar->getValue(storage).str();
    } else if (auto* sequence = llvm::dyn_cast<llvm::yaml::SequenceNode>(node)) {
      for (Node& element : *sequence) value.elements.push_back(convert(&element, depth + 1));
    } else if (auto* mapping = llvm::dyn_cast<llvm::yaml::MappingNode>(node)) {
      for (llvm::yaml::KeyValueNode& member : *mapping) {
        std::string key = convert(member.getKey(), depth + 1).text;
        value.elements.push_back(convert(member.getValue(), depth + 1));
        value.elements.back().key = std::move(key);
      }
    }
    return value;
  }

  u32 number(const Value& value) const {
    u32 result = 0;
    if (!value.text.empty() && !llvm::to_integer(value.text, result))
      note_.throw_expected(value.offset, "a number from 0 to 4294967295 in the metadata");
    return result;
  }

  // The first compilers named these after the fields of the kernel's header, and like it gave powers of two.
  void take_early_keys(const Value& code, KernelMetadata& kernel) const {
    kernel.sgpr_count = number(code["WavefrontNumSGPRs"]);
    kernel.vgpr_count = number(code["WorkitemNumVGPRs"]);
    kernel.group_segment_fixed_size = number(code["WorkgroupGroupSegmentSize"]);
    kernel.private_segment_fixed_size = number(code["WorkitemPrivateSegmentSize"]);
    kernel.wavefront_size = 1u << (kernel.wavefront_size % 32);
    kernel.kernarg_segment_align = 1u << (kernel.kernarg_segment_align % 32);
  }

  KernelMetadata kernel(const Value& entry) const {
    const Value& code = entry["CodeProps"];
    KernelMetadata kernel{
        .name = entry["Name"].text,
        .symbol = entry["Name"].text,  // SymbolName ends in "@kd", and no such symbol exists.
        .language = entry["Language"].text,
        .kernarg_segment_size = number(code["KernargSegmentSize"]),
        .kernarg_segment_align = number(code["KernargSegmentAlign"]),
        .group_segment_fixed_size = number(code["GroupSegmentFixedSize"]),
        .private_segment_fixed_size = number(code["PrivateSegmentFixedSize"]),
        .wavefront_size = number(code["WavefrontSize"]),
        .max_flat_workgroup_size = number(code["MaxFlatWorkGroupSize"]),
        .sgpr_count = number(code["NumSGPRs"]),
        .vgpr_count = number(code["NumVGPRs"]),
        .sgpr_spill_count = number(code["NumSpilledSGPRs"]),
        .vgpr_spill_count = number(code["NumSpilledVGPRs"]),
        .uses_dynamic_stack = code["IsDynamicCallStack"].text == "true",
    };
    if (!code["WavefrontNumSGPRs"].text.empty()) take_early_keys(code, kernel);
    size_t axis = 0;
    for (const Value& size : entry["Attrs"]["ReqdWorkGroupSize"].elements)
      kernel.reqd_workgroup_size[axis++ % 3] = number(size);

    u32 end = 0;
    for (const Value& argument : entry["Args"].elements) {
      kernel.args.push_back({
          .name = argument["Name"].text,
          .type_name = argument["TypeName"].text,
          .value_kind = llvm::convertToSnakeFromCamelCase(argument["ValueKind"].text),
          .address_space = llvm::convertToSnakeFromCamelCase(argument["AddrSpaceQual"].text),
          .offset = u32(round_up(end, std::max(number(argument["Align"]), 1u))),
          .size = number(argument["Size"]),
          .pointee_align = number(argument["PointeeAlign"]),
      });
      end = kernel.args.back().offset + kernel.args.back().size;
    }
    return kernel;
  }

  ByteView note_;
  std::string text_;  // A copy, since the parser needs a NUL at the end.
};

}  // namespace

void append_yaml_metadata(ByteView note, Metadata& metadata) { Translator(note).append_to(metadata); }

}  // namespace wavetank
