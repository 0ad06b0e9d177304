// A library holds tens of millions of instructions, but few different ones. So each encoding is lowered once, and
// afterwards only counted, for as long as a small cache remembers it.
#include "inspect/support_census.h"

#include <fmt/format.h>

#include <cstring>
#include <unordered_map>

#include "base/error.h"
#include "binary/kernel_descriptor.h"
#include "inspect/functions.h"

namespace wavetank {
namespace {

using Of = SupportTally::Of;

Support unsupported(std::string why) { return {Support::Status::kUnsupported, std::move(why)}; }

// Why the executor will not take the image, whatever its instructions are.
std::optional<std::string> why_not_runnable(const Image& image) {
  if (!image.code_object) return fmt::format("it is {}, not machine code", to_string(image.payload));
  try {
    check_processor(*image.code_object->target().processor);
    check_code_object_version(image.code_object->version());
    return std::nullopt;
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

class SupportCensus::Sweep {
 public:
  Sweep(SupportCensus& census, const Processor& processor, u32 wave_size)
      : census_(census), processor_(processor), wave_size_(wave_size), decoder_(processor, wave_size) {}

  void add(const Image& image, const FunctionCode& function) {
    for (std::span<const u8> code = function.code.bytes(); code.size() >= 4;) {
      Known known = recall(code);
      if (known.size == 0) known = examine(image, function, code);
      for (SupportTally* tally : known.tallies)
        if (tally != nullptr) ++tally->count;
      code = code.subspan(known.size);
    }
  }

 private:
  struct Known {
    u64 bits = 0;
    u32 size = 0;
    std::array<SupportTally*, 2> tallies{};  // A VOPD pair has two.
  };
  static constexpr u32 kCacheBits = 18;

  static u64 first_bits(std::span<const u8> code, u32 size) {
    u64 bits = 0;
    std::memcpy(&bits, code.data(), size);
    return bits;
  }

  Known& place_of(u64 bits) { return cache_[bits * 0x9e37'79b9'7f4a'7c15 >> (64 - kCacheBits)]; }

  Known recall(std::span<const u8> code) {
    for (const u32 size : {4, 8}) {
      if (size > code.size()) break;
      const u64 bits = first_bits(code, size);
      if (const Known& known = place_of(bits); known.bits == bits && known.size == size) return known;
    }
    return {};
  }

  Known examine(const Image& image, const FunctionCode& function, std::span<const u8> code) {
    const std::optional<Instruction> instruction = decoder_.decode(code);
    const auto tally = [&](Of of, std::string_view mnemonic, Support support) {
      SupportTally& found = census_.tally_for(processor_.name, of, mnemonic, std::move(support));
      if (found.count == 0) {
        found.file = image.location();
        found.symbol = function.symbol;
        found.address = function.address + (code.data() - function.code.data());
        found.text = instruction ? decoder_.to_text(*instruction) : fmt::format(".long {:#010x}", first_bits(code, 4));
      }
      return &found;
    };
    // Not remembered, as it may be what follows the word that makes it so.
    if (!instruction) return {0, 4, {tally(Of::kUndecodableWords, {}, unsupported("it is not an instruction"))}};

    const std::optional<std::string> refusal = why_refused(processor_, wave_size_, code.first(instruction->size));
    const auto tally_of = [&](const Opcode& opcode) {
      if (refusal)
        return tally(Of::kInstructions, opcode.mnemonic,
                     {Support::Status::kUnsupported, *refusal, support_of(opcode).compute});
      SupportTally*& usual = supported_[&opcode];
      if (usual == nullptr) usual = tally(Of::kInstructions, opcode.mnemonic, support_of(opcode));
      return usual;
    };
    Known known{0, instruction->size, {tally_of(*instruction->opcode)}};
    if (instruction->format == Format::kVopd) known.tallies[1] = tally_of(*decoder_.second_half(*instruction).opcode);
    if (known.size <= sizeof known.bits) {
      known.bits = first_bits(code, known.size);
      place_of(known.bits) = known;
    }
    return known;
  }

  SupportCensus& census_;
  const Processor& processor_;
  u32 wave_size_;
  Decoder decoder_;
  std::unordered_map<const Opcode*, SupportTally*> supported_;
  std::vector<Known> cache_ = std::vector<Known>(1 << kCacheBits);
};

SupportCensus::SupportCensus() = default;
SupportCensus::~SupportCensus() = default;

SupportTally& SupportCensus::tally_for(std::string_view target, Of of, std::string_view mnemonic, Support support) {
  const auto [entry, is_new] = tallies_.try_emplace(Key(target, of, mnemonic, support.note));
  if (is_new) entry->second = {std::string(target), of, std::string(mnemonic), std::move(support)};
  return entry->second;
}

void SupportCensus::add(const Image& image) {
  const std::optional<TargetId> target = image.target_id();
  const auto count_refused = [&](Of of, std::string_view symbol, std::string why) {
    SupportTally& tally =
        tally_for(target ? target->processor->name : image.target, of, {}, unsupported(std::move(why)));
    if (tally.count++ != 0) return;
    tally.file = image.location();
    tally.symbol = symbol;
  };
  if (std::optional<std::string> why = why_not_runnable(image)) return count_refused(Of::kImages, {}, std::move(*why));

  const Processor& processor = *image.code_object->target().processor;
  for (const KernelCode& kernel : image.code_object->kernels()) {
    const KernelDescriptor descriptor = image.code_object->descriptor_of(kernel);
    try {
      check_descriptor(descriptor);
    } catch (const Error& error) {
      count_refused(Of::kKernels, kernel.name, error.what());
    }
  }
  for (const FunctionCode& function : functions_of(*image.code_object)) {
    std::unique_ptr<Sweep>& sweep = sweeps_[{&processor, function.wave_size}];
    if (!sweep) sweep = std::make_unique<Sweep>(*this, processor, function.wave_size);
    sweep->add(image, function);
  }
}

std::vector<SupportTally> SupportCensus::tallies() const {
  std::vector<SupportTally> all;
  all.reserve(tallies_.size());
  for (const auto& [key, tally] : tallies_) all.push_back(tally);
  return all;
}

}  // namespace wavetank
