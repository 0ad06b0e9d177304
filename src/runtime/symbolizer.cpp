#include "runtime/symbolizer.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "base/error.h"
#include "binary/demangle.h"
#include "binary/input_file.h"

namespace wavetank {
namespace {

constexpr size_t kLongestExcerpt = 300;
constexpr size_t kMostHostFrames = 12;

}  // namespace

struct Symbolizer::Tables {
  explicit Tables(const CodeObject& object) : lines(object), symbols(object.symbols()) {}

  const Symbol* function_at(u64 address) const {
    const auto found = std::ranges::find_if(symbols, [&](const Symbol& symbol) {
      return symbol.type == Symbol::Type::kFunction && address - symbol.address < symbol.size;
    });
    return found != symbols.end() ? &*found : nullptr;
  }

  u64 next_with_line(u64 address, const Symbol& function) const {
    for (u64 at = address; at < function.address + function.size; at += sizeof(u32)) {
      const std::vector<SourceFrame> frames = lines.frames_at(at);
      if (frames.empty()) break;
      if (frames.front().line != 0 && frames.front().column != 0) return at;
    }
    return address;
  }

  SourceLines lines;
  std::vector<Symbol> symbols;
};

struct Symbolizer::HostTables {
  explicit HostTables(const std::string& path) : file(map_file(path)), elf(file.bytes), lines(elf) {}

  std::string function_at(u64 address) const {
    const Elf64_Shdr* table = elf.find_section(SHT_SYMTAB);
    if (table == nullptr) table = elf.find_section(SHT_DYNSYM);
    const ByteView symbols = table != nullptr ? elf.contents(*table) : ByteView();
    for (u64 at = 0; at + sizeof(Elf64_Sym) <= symbols.size(); at += sizeof(Elf64_Sym)) {
      const auto symbol = symbols.read<Elf64_Sym>(at, "a symbol");
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && address - symbol.st_value < symbol.st_size) {
        return demangle(elf.contents(elf.section(table->sh_link)).c_string(symbol.st_name, "a symbol's name"));
      }
    }
    return "??";
  }

  FileBytes file;
  ElfFile elf;
  SourceLines lines;
};

Symbolizer::Symbolizer(const CodeRegistry& code) : code_(code) {}
Symbolizer::~Symbolizer() = default;

const Symbolizer::Tables& Symbolizer::tables(const std::shared_ptr<LoadedCode>& code) {
  std::unique_ptr<Tables>& kept = tables_[code];
  if (!kept) kept = std::make_unique<Tables>(code->object());
  return *kept;
}

void Symbolizer::add_with_text(Frames& frames, std::vector<SourceFrame> found) {
  for (SourceFrame& frame : found) {
    const SourceText& source = sources_.try_emplace(frame.file, frame.file).first->second;
    std::string text(source.line(frame.line).substr(0, kLongestExcerpt));
    frames.push_back({std::move(frame), std::move(text)});
  }
}

void Symbolizer::add_frames(Place& place, const std::shared_ptr<LoadedCode>& code, u64 pc) {
  add_with_text(place.stack, tables(code).lines.frames_at(pc));
}

Place Symbolizer::place_of(const WavePosition& wave, Line line) {
  Place place{.pc = wave.pc, .instruction = wave.instruction, .workgroup = wave.workgroup, .workitem = wave.workitem};
  const std::shared_ptr<LoadedCode> home = code_.find(wave.descriptor_address);
  const KernelCode* kernel = home ? home->find_kernel(wave.descriptor_address) : nullptr;
  if (kernel != nullptr) place.kernel = demangle(kernel->name);

  const std::shared_ptr<LoadedCode> code = code_.find(wave.pc);
  if (!code) return place;
  place.pc -= code->base();
  const Symbol* function = tables(code).function_at(place.pc);
  if (function != nullptr) {
    place.symbol = fmt::format("{} + {:#x}", short_name(demangle(function->name)), place.pc - function->address);
  }
  const bool may_move = line == Line::kOrNext && function != nullptr;
  add_frames(place, code, may_move ? tables(code).next_with_line(place.pc, *function) : place.pc);
  for (const u64 return_address : wave.return_addresses) {
    const u64 call = return_address - sizeof(u32);
    if (const std::shared_ptr<LoadedCode> caller = code_.find(call)) add_frames(place, caller, call - caller->base());
  }
  return place;
}

Finding Symbolizer::finding_at(const WavePosition& wave, Line line) {
  const Place place = place_of(wave, line);
  return {.kernel = place.kernel, .accesses = {place}};
}

void Symbolizer::add_host_frames(Frames& frames, u64 return_address) {
  Dl_info unused{};
  link_map* module = nullptr;
  if (dladdr1(host_pointer(return_address - 1), &unused, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) == 0) {
    return;
  }
  const u64 call = return_address - 1 - module->l_addr;
  std::error_code ignored;
  const std::string path =
      *module->l_name != '\0' ? module->l_name : std::filesystem::read_symlink("/proc/self/exe", ignored).string();
  std::string function = "??";
  try {
    const auto [entry, is_new] = host_tables_.try_emplace(path);
    if (is_new) entry->second = std::make_unique<HostTables>(path);
    if (const HostTables* tables = entry->second.get()) {
      std::vector<SourceFrame> found = tables->lines.frames_at(call);
      function = tables->function_at(call);
      // With line tables alone, only the symbol has the function's whole name.
      if (!found.empty() && function != "??") found.back().function = function;
      if (!found.empty()) return add_with_text(frames, std::move(found));
    }
  } catch (const Error& error) {
    function = fmt::format("?? ({})", error.what());
  }
  frames.push_back({{function, fmt::format("{}+{:#x}", path, call)}});
}

Frames Symbolizer::frames_of(const HostStack& stack) {
  Frames frames;
  for (const u64 address : ProgramStack(stack).frames) {
    add_host_frames(frames, address);
    if (frames.size() >= kMostHostFrames || (!frames.empty() && frames.back().function == "main")) break;
  }
  return frames;
}

}  // namespace wavetank
