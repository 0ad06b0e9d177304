#include "runtime/checking.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/exit_status.h"
#include "base/printable.h"
#include "binary/demangle.h"
#include "exec/prepared_kernel.h"
#include "runtime/address_report.h"
#include "runtime/fault_report.h"
#include "runtime/journal.h"
#include "runtime/offload_runtime.h"
#include "runtime/runtime.h"

namespace wavetank {
namespace {

std::atomic<Checking*> unfinished{nullptr};
// This process, once it has had an error that it could not tell `wavetank run` of. A child of a fork has had none.
std::atomic<pid_t> has_untold_error{0};

// HIP never shuts the runtime down. This runs later than atexit would, after the program's own destructors.
[[gnu::destructor]] void finish_at_exit() {
  if (Checking* checking = unfinished) checking->finish();
  if (has_untold_error != getpid()) return;
  std::fputs("wavetank: this process cannot pass its findings to wavetank run, so it exits with status 1\n", stderr);
  std::fflush(nullptr);
  _exit(kExitFinding);
}

}  // namespace

std::unique_ptr<Checking> Checking::create(Runtime& runtime, const Settings& settings) {
  if (settings.check.checks.empty() && settings.profile.empty()) return nullptr;
  return std::unique_ptr<Checking>(new Checking(runtime, settings));
}

Checking::Checking(Runtime& runtime, const Settings& settings)
    : runtime_(runtime),
      options_(settings.check),
      journal_(settings.journal),
      profile_journal_(settings.profile),
      pattern_(options_.match),
      process_(getpid()),
      sightings_(ledger_, {.publish = [this](const std::vector<Sightings::Counted>& all) { publish(all); },
                           .end_run = [this] { runtime_.end_run({}); }}),
      checkers_(make_checkers(context_)),
      symbolizer_(runtime.code) {
  runtime.memory.set_watcher(this);
  unfinished = this;
}

Checking::~Checking() {
  unfinished = nullptr;
  runtime_.memory.set_watcher(nullptr);
}

void Checking::finish(bool cut_short) {
  // The child of a fork has its parent's sightings and allocations.
  if (getpid() != process_) return;
  if (!finished_.exchange(true)) {
    for (const auto& checker : checkers_) checker->run_ends(cut_short);
    if (!profile_journal_.empty()) append_to_journal(profile_journal_, profile_by_source(profiler_, runtime_.code));
  }
  sightings_.publish_all();
}

std::shared_ptr<Kernel> Checking::prepared(const std::shared_ptr<LoadedCode>& code, const KernelCode& kernel) {
  return code->prepared(kernel, [&](Kernel& ready) {
    {
      const std::scoped_lock lock(code_mutex_);
      if (kept_code_.insert(code).second) add_variables(*code);
    }
    const bool is_chosen = pattern_.matches(demangle(kernel.name));
    if (is_chosen && !saw_a_kernel_.exchange(true)) note_kernel_in_journal(journal_);
    std::vector<Observer*> observers;
    for (const auto& checker : checkers_) {
      if (!is_chosen && !checker->follows_all_kernels()) continue;
      checker->kernel_prepared(ready);
      observers.push_back(checker.get());
    }
    if (is_chosen && !profile_journal_.empty()) observers.push_back(&profiler_);
    if (!observers.empty()) observers.push_back(this);
    observe_kernel(ready, std::move(observers));
    runtime_.engine.adopt(ready, kernel.name, kernel.code.size());
  });
}

void Checking::add_variables(const LoadedCode& code) {
  const CodeObject& object = code.object();
  for (const Segment& segment : object.segments()) {
    if (!segment.writable && segment.memory_size != 0) ledger_.protect(code.base() + segment.address);
  }

  std::vector<Symbol> symbols = object.symbols();
  std::erase_if(symbols, [&](const Symbol& symbol) {
    return symbol.type != Symbol::Type::kObject || !symbol.defined || symbol.absolute || symbol.size == 0 ||
           code.find_kernel(code.address_of(symbol)) != nullptr;
  });
  std::ranges::sort(symbols, {},
                    [](const Symbol& symbol) { return std::tuple(symbol.address, ~symbol.size, symbol.name); });
  const bool is_stripped = object.elf().find_section(SHT_SYMTAB) == nullptr;
  u64 covered = 0;
  for (auto symbol = symbols.begin(); symbol != symbols.end(); ++symbol) {
    if (symbol->address < covered) continue;
    covered = symbol->address + symbol->size;
    // What lies between the variables of these sections is padding. In others it may be constants that have no name.
    const std::string_view section = object.elf().name(object.elf().section(symbol->section));
    const auto next =
        std::find_if(symbol, symbols.end(), [&](const Symbol& other) { return other.address >= covered; });
    const bool is_padded = !is_stripped && (section == ".data" || section == ".bss") && next != symbols.end() &&
                           next->section == symbol->section;
    const u64 begin = code.address_of(*symbol);
    ledger_.divide({begin, code.base() + (is_padded ? next->address : covered)}, Region::Kind::kVariable);
    ledger_.add_part({.begin = begin,
                      .size = symbol->size,
                      .what = "variable " + demangle(symbol->name),
                      .writable = symbol->writable,
                      .kind = Region::Kind::kVariable});
  }
}

void Checking::create_pool(u64 address, u64 size) {
  const Ledger::Entry around = ledger_.region_at(address);
  if (!around || size > around->end() - address) {
    throw Error("wavetank_pool_create is ignored: its {} at {:#x} are not within one allocation", bytes_text(size),
                address);
  }
  ledger_.join({address, address + size});
  ledger_.divide({address, address + size}, Region::Kind::kPoolBlock);
  runtime_.memory.wait_for_caches();
}

void Checking::destroy_pool(u64 address) { ledger_.join({address, address + 1}); }

void Checking::allocate_block(u64 address, u64 size) {
  if (size == 0) return;
  const Region block{.begin = address, .size = size, .what = "pool block", .kind = Region::Kind::kPoolBlock};
  if (!ledger_.add_part(block)) {
    throw Error("wavetank_pool_allocate is ignored: its {} at {:#x} are not in a pool, or are in another block",
                bytes_text(size), address);
  }
  for (const auto& checker : checkers_) checker->region_added(block);
}

void Checking::free_block(u64 address) {
  for (const auto& checker : checkers_) checker->free_asked(address, true);
  const Ledger::Entry block = ledger_.remove_part(address);
  if (!block) return;
  runtime_.memory.wait_for_caches();
  for (const auto& checker : checkers_) checker->region_removed(block->region);
}

// A lock has a second region, at its alias.
void Checking::added(const Region& region) {
  if ((region.begin & kAliasBit) != 0) return;
  ledger_.add(region);
  for (const auto& checker : checkers_) checker->region_added(region);
}

void Checking::removed(const Region& region) {
  if ((region.begin & kAliasBit) != 0) return;
  ledger_.remove(region);
  for (const auto& checker : checkers_) checker->region_removed(region);
}

Extent Checking::narrowed(Extent pages, u64 address, Access access) const {
  for (const auto& checker : checkers_) pages = checker->narrowed(pages, address, access);
  return pages;
}

void Checking::host_asks_to(std::string_view what, Access access, u64 address, u64 size) {
  // Any other address may be the host's own memory, whose bounds are not known.
  const Ledger::Entry owner = ledger_.owner_of(address);
  if (!runtime_.allocator.reserves(address) && (!owner || owner->region.kind != Region::Kind::kVariable)) return;
  for (const auto& checker : checkers_) checker->transfer_asked(what, access, address & ~kAliasBit, size);
}

void Checking::host_waits(bool begins) {
  for (const auto& checker : checkers_) checker->host_waits(begins);
}

void Checking::host_asks_to_free(u64 address) {
  for (const auto& checker : checkers_) checker->free_asked(address, false);
}

void Checking::transferred(const HostTransfer& transfer) {
  for (const auto& checker : checkers_) checker->transferred(transfer);
}

AllocationReport Checking::allocation_of(const LedgerEntry& entry, std::optional<u64> address) {
  return {.what = entry.region.what,
          .size = entry.region.size,
          .offset = address ? std::optional(i64(*address - entry.region.begin)) : std::nullopt,
          .allocated_at = symbolizer_.frames_of(entry.made_at),
          .freed_at = entry.freed_at ? symbolizer_.frames_of(*entry.freed_at) : Frames()};
}

Finding Checking::describe(const Fault& fault) {
  if (std::ranges::any_of(checkers_, &Checker::has_seen_fault)) sightings_.end_run();
  Finding finding = describe_fault(fault, runtime_.code, runtime_.memory, runtime_.allocator);
  if (fault.kind == Fault::Kind::kDeadlock && options_.has("sync")) finding.check = "sync";
  return finding;
}

Finding Checking::finding_of(const Sightings::Counted& counted) {
  const Mistake& mistake = *std::get<const Mistake*>(counted.place);
  const Sighting& sighting = counted.sighting;
  Finding finding{.check = std::string(mistake.check),
                  .kind = std::string(mistake.kind),
                  .message = sighting.message,
                  .count = counted.count,
                  .host_stack = symbolizer_.frames_of(sighting.host_stack),
                  .is_warning = mistake.is_warning,
                  .ended_process = sighting.ends_process,
                  .ranks = own_ranks()};
  for (const Witness& witness : sighting.accesses) {
    finding.accesses.push_back(symbolizer_.place_of(witness.where, Symbolizer::Line::kExact));
    finding.accesses.back().action = witness.action;
  }
  if (!finding.accesses.empty()) finding.kernel = finding.accesses.front().kernel;

  Ledger::Entry owner = sighting.owner;
  if (sighting.faulting_access) {
    const AddressReport report = describe_address(runtime_.memory, runtime_.allocator, *sighting.address,
                                                  *sighting.faulting_access, Addresses::kHidden);
    finding.kind = report.kind;
    finding.notes.push_back(report.text);
    if (!report.advice.empty()) finding.notes.push_back(report.advice);
    if (runtime_.explain_fault) {
      runtime_.explain_fault({.kind = Fault::Kind::kBadAccess, .access = Fault::MemoryAccess{*sighting.address}},
                             finding);
    }
    owner = report.region ? ledger_.nearest(report.region->begin & ~kAliasBit) : nullptr;
  } else if (owner && sighting.address) {
    finding.notes.push_back(fmt::format("The address is {}{}.",
                                        place_in(owner->region, *sighting.address, Addresses::kHidden),
                                        owner->freed_at ? ", which has been freed" : ""));
  }
  if (owner) finding.allocation = allocation_of(*owner, sighting.address);
  finding.notes.insert(finding.notes.end(), sighting.notes.begin(), sighting.notes.end());
  const Place::Frame* blamed = user_frame(finding.blamed_stack());
  if (blamed == nullptr || (finding.accesses.empty() && blamed->line == 0)) finding.notes.emplace_back(kHowToGetLines);
  return finding;
}

void Checking::publish(const std::vector<Sightings::Counted>& all) {
  const std::scoped_lock lock(report_mutex_);
  for (const Sightings::Counted& counted : all) {
    const bool is_hosts = counted.sighting.accesses.empty();
    const auto [entry, is_new] = numbers_.try_emplace(counted.place, numbers_.size());
    std::optional<u64>& number = entry->second;
    if (!is_new && !is_hosts && !counted.sighting.ends_process) {
      if (number) repeat_in_journal(journal_, *number, counted.count);
      continue;
    }
    const Finding finding = finding_of(counted);
    const auto is_chosen = [&](const Place& place) { return pattern_.matches(place.kernel); };
    if (!is_hosts && !finding.ended_process &&
        (std::ranges::none_of(finding.accesses, is_chosen) || is_habit_of_offload_runtime(finding))) {
      number.reset();
    } else if (!append_to_journal(journal_, finding, number.value_or(0))) {
      std::fputs((to_text(finding, messages_have_colour()) + '\n').c_str(), stderr);
      if (!journal_.empty() && !finding.is_warning) has_untold_error = process_;
    } else if (is_new && isatty(STDERR_FILENO) != 0) {
      // The whole of it comes at the end of the run, which may be hours away.
      std::fputs(fmt::format("wavetank: found {}\n", printable(summary(finding))).c_str(), stderr);
    }
  }
}

}  // namespace wavetank
