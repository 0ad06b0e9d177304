#include "runtime/fault_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <fstream>
#include <map>
#include <tuple>

#include "binary/demangle.h"
#include "runtime/address_report.h"

namespace wavetank {
namespace {

constexpr const char* kHowToGetLines = "For source lines, build with -g or -gline-tables-only.";
constexpr size_t kLongestExcerpt = 300;

std::string line_of(const std::string& file, u32 line) {
  // Debug information can name anything, and reading a pipe or a terminal would never end.
  std::error_code ignored;
  if (line == 0 || !std::filesystem::is_regular_file(file, ignored)) return "";
  std::ifstream in(file);
  std::string text;
  for (u32 number = 0; number < line; ++number) {
    if (!std::getline(in, text)) return "";
  }
  if (text.ends_with('\r')) text.pop_back();
  return text.substr(0, kLongestExcerpt);
}

// Compilers give some instructions no line, or only the function's first, such as those at the top of a loop.
enum class Line : u8 { kExact, kOrNext };

// Names places in loaded code. It reads each code object's symbols and debug information once.
class Symbolizer {
 public:
  explicit Symbolizer(const CodeRegistry& code) : code_(code) {}

  // A finding with its kernel and its place filled in.
  Finding finding_at(const WavePosition& wave, Line line) {
    Finding finding;
    Place& place = finding.accesses.emplace_back(
        Place{.pc = wave.pc, .instruction = wave.instruction, .workgroup = wave.workgroup, .workitem = wave.workitem});
    const std::shared_ptr<LoadedCode> home = code_.find(wave.descriptor_address);
    const KernelCode* kernel = home ? home->find_kernel(wave.descriptor_address) : nullptr;
    if (kernel != nullptr) finding.kernel = demangle(kernel->name);

    const std::shared_ptr<LoadedCode> code = code_.find(wave.pc);
    if (!code) return finding;
    place.pc -= code->base();
    const Symbol* function = tables(code).function_at(place.pc);
    if (function != nullptr) {
      place.symbol = fmt::format("{} + {:#x}", short_name(demangle(function->name)), place.pc - function->address);
    }
    const bool may_move = line == Line::kOrNext && function != nullptr;
    add_frames(place, code, may_move ? tables(code).next_with_line(place.pc, *function) : place.pc);
    for (const u64 address : wave.return_addresses) add_caller(place, address);
    return finding;
  }

 private:
  struct Tables {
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

  const Tables& tables(const std::shared_ptr<LoadedCode>& code) {
    return tables_.try_emplace(code, code->object()).first->second;
  }

  void add_frames(Place& place, const std::shared_ptr<LoadedCode>& code, u64 pc) {
    for (SourceFrame& frame : tables(code).lines.frames_at(pc)) {
      std::string text = line_of(frame.file, frame.line);
      place.stack.push_back({std::move(frame), std::move(text)});
    }
  }

  void add_caller(Place& place, u64 return_address) {
    const u64 call = return_address - sizeof(u32);
    if (const std::shared_ptr<LoadedCode> code = code_.find(call)) add_frames(place, code, call - code->base());
  }

  const CodeRegistry& code_;
  std::map<std::shared_ptr<LoadedCode>, Tables> tables_;
};

const char* name_of(Fault::Kind kind) {
  switch (kind) {
    case Fault::Kind::kBadAccess:
      return "out-of-bounds";
    case Fault::Kind::kMisalignedAtomic:
      return "misaligned-atomic";
    case Fault::Kind::kScratchOverflow:
      return "scratch-overflow";
    case Fault::Kind::kBadJump:
      return "bad-jump";
    case Fault::Kind::kUndecodable:
      return "undecodable-instruction";
    case Fault::Kind::kUnsupported:
      return "unsupported-instruction";
    case Fault::Kind::kBadRegister:
      return "bad-register";
    case Fault::Kind::kTrap:
      return "trap";
    case Fault::Kind::kDeadlock:
      return "deadlock";
    case Fault::Kind::kOutOfMemory:
      break;
  }
  return "out-of-memory";
}

// Such as "workgroup (0, 0, 0): waves 0, 1; workgroup (1, 0, 0): wave 0".
std::string list_waves(const std::vector<const WavePosition*>& waves) {
  constexpr size_t kMostWorkgroups = 6;
  std::map<Dim3, std::vector<u32>> by_workgroup;
  for (const WavePosition* wave : waves) by_workgroup[wave->workgroup].push_back(wave->wave);
  std::vector<std::string> parts;
  for (const auto& [workgroup, numbers] : by_workgroup) {
    if (parts.size() == kMostWorkgroups) {
      parts.push_back(fmt::format("and those of {} more", by_workgroup.size() - kMostWorkgroups));
      break;
    }
    parts.push_back(fmt::format("{} {} of workgroup ({})", numbers.size() == 1 ? "wave" : "waves",
                                fmt::join(numbers, ", "), fmt::join(workgroup, ", ")));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace

Finding describe_fault(const Fault& fault, const CodeRegistry& code, const MemoryMap& memory,
                       const Allocator& allocator) {
  Finding finding = Symbolizer(code).finding_at(fault.where, Line::kExact);
  finding.kind = name_of(fault.kind);
  finding.message = fault.message;
  if (fault.kind == Fault::Kind::kBadAccess && fault.access) {
    AddressReport address = describe_address(memory, allocator, fault.access->address, fault.access->access);
    finding.kind = address.kind;
    finding.notes.push_back(std::move(address.text));
    if (!address.advice.empty()) finding.notes.push_back(std::move(address.advice));
  }
  if (finding.accesses.front().stack.empty()) finding.notes.emplace_back(kHowToGetLines);
  return finding;
}

std::vector<Finding> describe_timeout(std::span<const WavePosition> waves, const CodeRegistry& code) {
  std::map<std::tuple<u64, u64, bool>, std::vector<const WavePosition*>> by_place;
  for (const WavePosition& wave : waves) by_place[{wave.descriptor_address, wave.pc, wave.at_barrier}].push_back(&wave);

  Symbolizer symbolizer(code);
  std::vector<Finding> findings;
  for (auto& [key, here] : by_place) {
    std::ranges::sort(here, {}, [](const WavePosition* wave) { return std::tie(wave->workgroup, wave->wave); });
    u64 lanes = 0;
    for (const WavePosition* wave : here) lanes += std::popcount(wave->exec);
    Finding& finding = findings.emplace_back(symbolizer.finding_at(*here.front(), Line::kOrNext));
    finding.kind = kTimeoutKind;
    finding.count = here.size();
    finding.message =
        fmt::format("timed out with {} {} {}", with_commas(here.size()), here.size() == 1 ? "wave" : "waves",
                    here.front()->at_barrier ? "waiting at a barrier" : "running here");
    finding.notes.push_back(
        fmt::format("{} active {} in {}.", with_commas(lanes), lanes == 1 ? "lane" : "lanes", list_waves(here)));
  }
  std::ranges::sort(findings, {}, [](const Finding& finding) {
    return std::tuple(-i64(finding.count), std::string_view(finding.kernel), finding.accesses.front().pc);
  });
  if (!findings.empty() && findings.back().accesses.front().stack.empty()) {
    findings.back().notes.emplace_back(kHowToGetLines);
  }
  return findings;
}

}  // namespace wavetank
