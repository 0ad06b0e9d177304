#include <fmt/core.h>

#include <algorithm>

#include "base/output_file.h"
#include "base/printable.h"
#include "binary/demangle.h"
#include "cli/json_report.h"
#include "cli/kernel_list.h"
#include "cli/kernels_page.h"
#include "cli/output_paths.h"
#include "cli/table.h"
#include "inspect/advice.h"

namespace wavetank {
namespace {

using Rows = std::span<const KernelList::Row* const>;

constexpr size_t kRowsOnATerminal = 25;
constexpr size_t kWidthForFiles = 120;  // A narrower terminal needs the room for names.
constexpr size_t kMostAdvice = 5;

struct Options {
  Inputs inputs;
  bool json = false;
  std::string html;
  std::optional<u32> top;
};

struct Column {
  Table::Column heading;
  std::function<Table::Cell(const KernelList::Row&)> cell;
};

Table::Cell cost(u32 amount, Style if_any) { return {amount, amount != 0 ? if_any : Style::kPlain}; }

// Columns that would say the same in every row give their room to the names.
std::vector<Column> choose_columns(const KernelList& list, Rows rows) {
  using Row = KernelList::Row;
  using Cell = Table::Cell;
  using Kind = Table::Kind;
  const auto any = [&](auto test) {
    return std::ranges::any_of(rows, [&](const Row* row) { return test(row->kernel); });
  };
  std::vector<Column> columns;
  const auto add = [&](const char* heading, Kind kind, auto cell) {
    columns.push_back({{heading, kind}, [cell](const Row& row) -> Cell { return cell(row.kernel); }});
  };
  using K = const KernelResources&;

  add("Kernel", Kind::kName, [](K k) { return short_name(k.name); });
  if (any([&](K k) { return k.target != rows[0]->kernel.target; }))
    add("Target", Kind::kText, [](K k) { return to_string(k.target); });
  add("VGPRs", Kind::kNumber, [](K k) { return k.vgprs; });
  if (any([](K k) { return k.agprs != 0; })) add("AGPRs", Kind::kNumber, [](K k) { return k.agprs; });
  add("SGPRs", Kind::kNumber, [](K k) { return k.sgprs; });
  add("Spills", Kind::kNumber, [](K k) {
    if (!k.has_metadata) return Cell("?");
    if (k.sgpr_spills == 0) return cost(k.vgpr_spills, Style::kRed);
    return Cell(fmt::format("{}+{}s", k.vgpr_spills, k.sgpr_spills), k.vgpr_spills != 0 ? Style::kRed : Style::kYellow);
  });
  add("Scratch", Kind::kNumber, [](K k) {
    return k.dynamic_stack ? Cell(fmt::format("{}+", k.scratch_bytes), Style::kYellow)
                           : cost(k.scratch_bytes, Style::kYellow);
  });
  add("LDS", Kind::kNumber, [](K k) { return k.lds_bytes; });
  add("Waves", Kind::kNumber,
      [](K k) { return fmt::format("{}/{}", k.occupancy.waves_per_simd, max_waves_per_simd(*k.target.processor)); });
  add("Limit", Kind::kText,
      [](K k) { return k.occupancy.limited_by == Limit::kNone ? "-" : to_string(k.occupancy.limited_by); });
  if (list.locations().size() > 1 && terminal_width().value_or(kWidthForFiles) >= kWidthForFiles)
    columns.push_back({{"File", Kind::kPath}, [&list](const Row& row) { return list.locations()[row.location]; }});
  return columns;
}

void print_table(const KernelList& list, Rows rows) {
  const std::vector<Column> columns = choose_columns(list, rows);
  std::vector<Table::Column> headings(columns.size());
  std::ranges::transform(columns, headings.begin(), &Column::heading);
  Table table(headings);
  for (const KernelList::Row* row : rows) {
    std::vector<Table::Cell> cells;
    cells.reserve(columns.size());
    for (const Column& column : columns) cells.push_back(column.cell(*row));
    table.add(std::move(cells));
  }
  table.print();
}

void print_summary(const KernelList& list, size_t shown) {
  const auto& all = list.rows();
  const TargetId& target = all[0]->kernel.target;
  const bool has_one_target = std::ranges::all_of(all, [&](const auto* row) { return row->kernel.target == target; });
  const auto spilling = std::ranges::count_if(all, [](const auto* row) { return row->kernel.vgpr_spills != 0; });
  std::string text = fmt::format("{} kernel{}{}, {} with VGPR spills.", all.size(), all.size() == 1 ? "" : "s",
                                 has_one_target ? " for " + to_string(target) : "", spilling);
  if (shown < all.size()) text += fmt::format(" These are the worst {}; --top 0 shows all.", shown);
  print_output('\n' + wrapped("", text));
}

// Instances of one template tend to get the same advice, which is printed once for them all.
void print_advice(Rows rows) {
  struct Group {
    std::vector<std::string> advice;
    const KernelResources* first;
    size_t others = 0;
  };
  std::vector<Group> groups;
  bool has_more = false;
  for (const KernelList::Row* row : rows) {
    std::vector<std::string> advice = advise(row->kernel);
    if (advice.empty()) continue;
    if (const auto same = std::ranges::find(groups, advice, &Group::advice); same != groups.end()) {
      ++same->others;
    } else if (groups.size() < kMostAdvice) {
      groups.push_back({std::move(advice), &row->kernel});
    } else {
      has_more = true;
    }
  }

  for (const Group& group : groups) {
    print_output(fmt::format("\n{} on {}{}\n", styled(printable(short_name(group.first->name)), Style::kBold),
                             to_string(group.first->target),
                             group.others != 0 ? fmt::format(", and {} more like it", group.others) : ""));
    for (const std::string& text : group.advice) print_output(wrapped("  - ", text));
  }
  if (has_more) print_output('\n' + wrapped("", "For the advice on other kernels, use --match, --json or --html."));
}

int report_kernels(Options& options) {
  if (!options.html.empty()) check_outputs_are_apart({options.html}, list_binaries(options.inputs.paths()));
  const KernelList list(options.inputs);
  const bool is_for_a_terminal = !options.json && terminal_width();
  const size_t top = options.top.value_or(is_for_a_terminal ? kRowsOnATerminal : 0);
  const Rows rows = Rows(list.rows()).first(top == 0 ? list.rows().size() : std::min(top, list.rows().size()));

  // Input that gave nothing but errors leaves an earlier page alone.
  if (!options.html.empty() && (!rows.empty() || options.inputs.errors().empty()))
    write_file(options.html, kernels_page(list, options.inputs));
  if (options.json) {
    JsonReport report("kernels");
    for (const KernelList::Row* row : rows) report.add_text(list.json(*row));
    report.finish(options.inputs.errors());
  } else if (!rows.empty()) {
    print_table(list, rows);
    print_summary(list, rows.size());
    print_advice(rows);
  }
  return options.inputs.exit_status();
}

}  // namespace

Command::Action declare_kernels(Command& command) {
  const auto options = std::make_shared<Options>();
  options->inputs.declare_paths(command);
  options->inputs.declare_target(command);
  options->inputs.declare_match(command);
  command.option(
      "--top", "N", options->top,
      fmt::format("Print only the N worst kernels, or all for 0. A table on a terminal stops at {}", kRowsOnATerminal));
  command.option("--html", "FILE", options->html, "Also write a page with a sortable table and occupancy curves");
  declare_json(command, options->json);
  return [options] { return report_kernels(*options); };
}

}  // namespace wavetank
