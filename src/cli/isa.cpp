#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/numbers_text.h"
#include "base/printable.h"
#include "binary/demangle.h"
#include "cli/inputs.h"
#include "cli/json_report.h"
#include "cli/table.h"
#include "inspect/support_census.h"
#include "isa/instruction_set.h"

namespace wavetank {
namespace {

using Kind = Table::Kind;
using Of = SupportTally::Of;
using Status = Support::Status;

Json to_json(std::string_view target, std::string_view mnemonic, const Support& support) {
  Json entry = {
      {"target", target}, {"mnemonic", mnemonic}, {"status", to_string(support.status)}, {"compute", support.compute}};
  if (support.status != Status::kExact)
    entry[support.status == Status::kApproximate ? "bound" : "reason"] = support.note;
  return entry;
}

// The instructions of a processor.
struct Listing {
  explicit Listing(const Processor& processor) : target(processor.name) {
    for (const Opcode* opcode : Decoder(processor, processor.default_wave_size()).opcodes())
      opcodes.emplace(opcode->mnemonic, support_of(*opcode));
  }

  // Of the compute instructions.
  size_t count(Status status) const {
    return std::ranges::count_if(opcodes,
                                 [&](const auto& op) { return op.second.compute && op.second.status == status; });
  }

  std::string_view target;
  std::map<std::string_view, Support> opcodes;
};

void print_opcodes(const Listing& listing) {
  constexpr Style kStyles[] = {Style::kPlain, Style::kYellow, Style::kRed};
  Table table({{fmt::format("Instruction of {}", listing.target)}, {"Status"}, {"Bound or reason"}});
  for (const auto& [mnemonic, support] : listing.opcodes)
    table.add({mnemonic, {to_string(support.status), kStyles[size_t(support.status)]}, support.note});
  table.print();
  print_output("\n");
}

void print_totals(const std::vector<Listing>& listings) {
  Table table({{"Target"},
               {"Exact", Kind::kNumber},
               {"Approximate", Kind::kNumber},
               {"Unsupported", Kind::kNumber},
               {"Not compute", Kind::kNumber}});
  for (const Listing& listing : listings) {
    const size_t exact = listing.count(Status::kExact), approximate = listing.count(Status::kApproximate),
                 unsupported = listing.count(Status::kUnsupported);
    table.add(
        {listing.target, exact, approximate, unsupported, listing.opcodes.size() - exact - approximate - unsupported});
  }
  table.print();
}

// With no target, takes one of each instruction set.
void list_targets(const std::vector<std::string>& targets, bool json) {
  std::vector<Listing> listings;
  listings.reserve(targets.size());
  for (const std::string& target : targets) listings.emplace_back(*parse_target_id(target).processor);
  if (targets.empty())
    for (const InstructionSet& set : instruction_sets()) listings.emplace_back(*find_processor(set.name));

  if (json) {
    JsonReport report("instructions");
    for (const Listing& listing : listings)
      for (const auto& [mnemonic, support] : listing.opcodes) report.add(to_json(listing.target, mnemonic, support));
    return report.finish();
  }
  if (!targets.empty()) std::ranges::for_each(listings, print_opcodes);
  print_totals(listings);
}

bool is_unsupported(const SupportTally& tally) { return tally.support.status == Status::kUnsupported; }

std::string_view name_of(const SupportTally& tally) {
  constexpr std::string_view kNames[] = {"", "undecodable", "descriptor", "image"};
  return tally.of == Of::kInstructions ? tally.mnemonic : kNames[size_t(tally.of)];
}

Json first_place(const SupportTally& tally) {
  Json place = {{"file", tally.file}};
  if (tally.of != Of::kImages) place.update({{"name", demangle(tally.symbol)}, {"symbol", tally.symbol}});
  if (!tally.text.empty()) place.update({{"address", tally.address}, {"text", tally.text}});
  return place;
}

void print_json(const std::vector<SupportTally>& tallies, const Inputs& inputs, bool supported) {
  JsonReport report("instructions");
  Json problems = Json::array();
  for (const SupportTally& tally : tallies) {
    const bool is_instruction = tally.of == Of::kInstructions;
    Json entry = is_instruction
                     ? to_json(tally.target, tally.mnemonic, tally.support)
                     : Json{{"target", tally.target}, {"kind", name_of(tally)}, {"reason", tally.support.note}};
    entry.update({{"count", tally.count}, {"first", first_place(tally)}});
    is_instruction ? report.add(entry) : problems.push_back(entry);
  }
  report.finish(inputs.errors(), {{"problems", problems}, {"supported", supported}});
}

void print_unsupported(const SupportTally& tally) {
  constexpr std::string_view kUnits[] = {"instruction", "word", "kernel", "image"};
  std::string place = tally.file;
  if (!tally.symbol.empty()) place = fmt::format("{} in {}", short_name(demangle(tally.symbol)), place);
  if (!tally.text.empty()) place = fmt::format("`{}` at {:#x} of {}", tally.text, tally.address, place);
  print_output(fmt::format("{}: {} ({}): {}\n  first: {}\n", printable(tally.target),
                           styled(name_of(tally), Style::kRed), counted(tally.count, kUnits[size_t(tally.of)]),
                           printable(tally.support.note), printable(place)));
}

void print_text(const std::vector<SupportTally>& tallies, bool supported) {
  std::map<std::string_view, std::array<u64, 3>> counts;  // By target, then by Status.
  for (const SupportTally& tally : tallies) {
    if (is_unsupported(tally)) print_unsupported(tally);
    if (tally.of <= Of::kUndecodableWords) counts[tally.target][size_t(tally.support.status)] += tally.count;
  }
  if (counts.empty()) return;
  if (std::ranges::any_of(tallies, is_unsupported)) print_output("\n");
  Table table({{"Target"}, {"Exact", Kind::kNumber}, {"Approximate", Kind::kNumber}, {"Unsupported", Kind::kNumber}});
  for (const auto& [target, count] : counts)
    table.add({target, count[0], count[1], {count[2], count[2] != 0 ? Style::kRed : Style::kPlain}});
  table.print();
  if (supported) print_output("\nEverything is supported.\n");
}

int check_binaries(Inputs& inputs, bool json) {
  SupportCensus census;
  inputs.for_each_image([&](const Image& image) { census.add(image); });
  const std::vector<SupportTally> tallies = census.tallies();
  const int status = inputs.exit_status(std::ranges::any_of(tallies, is_unsupported) ? kExitFinding : kExitSuccess);
  json ? print_json(tallies, inputs, status == kExitSuccess) : print_text(tallies, status == kExitSuccess);
  return status;
}

}  // namespace

Command::Action declare_isa(Command& command) {
  const auto inputs = std::make_shared<Inputs>();
  inputs->declare_paths(command, Command::Need::kOptional);
  inputs->declare_target(command);
  return with_json_flag(command, [inputs](bool json) {
    if (!inputs->paths().empty()) return check_binaries(*inputs, json);
    list_targets(inputs->targets(), json);
    return kExitSuccess;
  });
}

}  // namespace wavetank
