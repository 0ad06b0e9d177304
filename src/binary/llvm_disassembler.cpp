#include "binary/llvm_disassembler.h"

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/CrashRecoveryContext.h>
#include <llvm/TargetParser/TargetParser.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "base/error.h"

namespace wavetank {
namespace {

LLVMDisasmContextRef create_context(const Processor& processor, unsigned wave_size) {
  // Given either kind of processor, LLVM ends the process.
  if (processor.gfx < Gfx::k8 || llvm::AMDGPU::parseArchAMDGCN(processor.name) == llvm::AMDGPU::GK_NONE)
    throw Error("LLVM cannot disassemble code for {}", processor.name);

  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUDisassembler();
    llvm::CrashRecoveryContext::Enable();
  });

  std::string features = processor.gfx >= Gfx::k10 ? fmt::format("+wavefrontsize{}", wave_size) : "";
  // Otherwise the high half of v1 is printed as v129.
  if (processor.gfx >= Gfx::k11) features += ",+real-true16";
  return LLVMCreateDisasmCPUFeatures("amdgcn-amd-amdhsa", std::string(processor.name).c_str(), features.c_str(),
                                     nullptr, 0, nullptr, nullptr);
}

}  // namespace

LlvmDisassembler::LlvmDisassembler(const Processor& processor, unsigned wave_size)
    : context_(create_context(processor, wave_size), LLVMDisasmDispose) {}

std::optional<LlvmDisassembler::Line> LlvmDisassembler::disassemble(std::span<const u8> code) const {
  // LLVM looks for a literal without checking that the bytes are there, so it is given more than any instruction needs.
  std::array<u8, 32> padded{};
  std::ranges::copy(code.first(std::min(code.size(), padded.size())), padded.begin());

  char text[512];
  size_t size = 0;
  llvm::CrashRecoveryContext().RunSafely(
      [&] { size = LLVMDisasmInstruction(context_.get(), padded.data(), padded.size(), 0, text, sizeof text); });
  if (size == 0 || size > code.size()) return std::nullopt;
  return Line{llvm::StringRef(text).trim().str(), unsigned(size)};
}

}  // namespace wavetank
