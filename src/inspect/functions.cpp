#include "inspect/functions.h"

#include <algorithm>
#include <map>

#include "base/allowance.h"
#include "binary/kernel_descriptor.h"

namespace wavetank {
namespace {

std::pair<u16, u64> place_of(const FunctionCode& function) { return {function.section, function.address}; }

u32 wave_size_of(const CodeObject& object, const KernelCode& kernel) {
  const Processor& processor = *object.target().processor;
  const u32 stated = object.descriptor_of(kernel).wave_size();
  return processor.has_wave_size(stated) ? stated : processor.default_wave_size();
}

// Zeros, s_nop or s_code_end.
bool is_padding(u32 word) { return word == 0 || word == 0xbf800000 || word == 0xbf9f0000; }

// Adds what lies in a section from `begin` to `end`, unless it is padding.
void add_gap(const CodeObject& object, FunctionCode gap, u64 end, std::vector<FunctionCode>& functions) {
  const Elf64_Shdr& section = object.elf().section(gap.section);
  const ByteView text = object.elf().contents(section);
  u64 first = gap.address - section.sh_addr, last = std::min<u64>(end - section.sh_addr, text.size());
  while (first + 4 <= last && is_padding(text.read<u32>(first, "code"))) first += 4;
  if (first + 4 > last) return;
  gap.address = section.sh_addr + first;
  gap.code = text.slice(first, last - first, "code");
  functions.push_back(gap);
}

}  // namespace

std::vector<FunctionCode> functions_of(const CodeObject& object) {
  const std::vector<KernelCode> kernels = object.kernels();
  const u32 usual_wave_size =
      kernels.empty() ? object.target().processor->default_wave_size() : wave_size_of(object, kernels.front());

  // A kernel has a function's symbol too, and a function may have several. The first one stays.
  std::map<std::pair<u16, u64>, FunctionCode> named;
  const auto add = [&](const FunctionCode& function) { named.emplace(place_of(function), function); };
  for (const KernelCode& kernel : kernels)
    if (!kernel.code.empty())
      add({kernel.name, kernel.code_section, kernel.code_address, kernel.code, wave_size_of(object, kernel)});
  for (const Symbol& symbol : object.symbols())
    if (symbol.type == Symbol::Type::kFunction && symbol.executable)
      add({symbol.name, symbol.section, symbol.address, object.contents(symbol), usual_wave_size});

  std::vector<FunctionCode> functions;
  auto next = named.begin();
  const std::vector<Elf64_Shdr>& sections = object.elf().sections();
  for (u16 index = 0; index < std::min<size_t>(sections.size(), SHN_LORESERVE); ++index) {
    const Elf64_Shdr& section = sections[index];
    const auto add_gap_up_to = [&](u64 end) {
      // In version 2 the gaps hold the kernels' headers.
      if ((section.sh_flags & SHF_EXECINSTR) == 0 || object.version() == 2) return;
      FunctionCode* last = !functions.empty() && functions.back().section == index ? &functions.back() : nullptr;
      // Assembly often leaves a function's size out. It then runs to the next one.
      if (last != nullptr && last->code.empty()) {
        last->code = object.elf().contents(section).slice(last->address - section.sh_addr, end - last->address, "code");
      } else {
        const u64 begin = last != nullptr ? last->address + last->code.size() : section.sh_addr;
        add_gap(object, {.section = index, .address = begin, .wave_size = usual_wave_size}, end, functions);
      }
    };
    for (; next != named.end() && next->second.section == index; ++next) {
      add_gap_up_to(next->second.address);
      functions.push_back(next->second);
    }
    add_gap_up_to(section.sh_addr + section.sh_size);
  }
  Allowance allowance(object.bytes(), "functions");
  for (const FunctionCode& function : functions) allowance.spend(function.code.size());
  return functions;
}

const FunctionCode* function_at(const std::vector<FunctionCode>& functions, u16 section, u64 address) {
  const auto found = std::ranges::lower_bound(functions, std::pair(section, address), {}, place_of);
  return found != functions.end() && place_of(*found) == std::pair(section, address) ? &*found : nullptr;
}

}  // namespace wavetank
