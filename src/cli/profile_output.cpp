#include "cli/profile_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/numbers_text.h"
#include "base/output_file.h"
#include "base/printable.h"
#include "binary/demangle.h"
#include "cli/json_report.h"
#include "cli/terminal.h"
#include "device/spelling.h"
#include "runtime/symbolizer.h"

namespace wavetank {
namespace {

constexpr size_t kRowsShown = 10;

std::string percent(u64 part, u64 whole) {
  return whole == 0 ? "" : fmt::format("{:.0f}%", 100.0 * f64(part) / f64(whole));
}

// Its cells go first, since names may be of any length.
void show_rows(std::string_view what, const std::vector<std::pair<std::string, Counts>>& rows) {
  std::string text = "\n";
  for (const ProfileColumn& column : profile_columns()) text += fmt::format("{:>15}", column.heading);
  text += fmt::format("  {}\n", what);
  for (const auto& [name, counts] : std::span(rows).first(std::min(rows.size(), kRowsShown))) {
    for (const ProfileColumn& column : profile_columns()) text += fmt::format("{:>15}", column.cell(counts));
    text += fmt::format("  {}\n", printable(name));
  }
  if (rows.size() > kRowsShown)
    text +=
        fmt::format("{:>{}}  and {} more\n", "", 15 * profile_columns().size(), with_commas(rows.size() - kRowsShown));
  std::fputs(text.c_str(), stderr);
}

std::string lcov_text(const Profile& profile) {
  std::string text;
  for (auto line = profile.coverage.begin(); line != profile.coverage.end();) {
    const std::string& file = line->first.file;
    // A record is one line of text.
    text += fmt::format("TN:\nSF:{}\n", printable(file));
    u64 found = 0, hit = 0;
    for (; line != profile.coverage.end() && line->first.file == file; ++line) {
      text += fmt::format("DA:{},{}\n", line->first.number, line->second);
      ++found;
      hit += line->second != 0;
    }
    text += fmt::format("LF:{}\nLH:{}\nend_of_record\n", found, hit);
  }
  return text;
}

std::string profile_json(const Profile& profile) {
  Json report = report_header();
  to_json(report, profile);
  return json_text(report, 2) + '\n';
}

}  // namespace

const std::vector<ProfileColumn>& profile_columns() {
  static const std::vector<ProfileColumn> kColumns = {
      {"instructions", "Executed, once for each wave",
       [](const Counts& counts) { return with_commas(counts.instructions); }},
      {"active lanes", "The share of lanes that were active in vector instructions",
       [](const Counts& counts) { return percent(counts.active_lanes, counts.all_lanes); }},
      {"spill bytes", "Moved to and from fixed places in scratch",
       [](const Counts& counts) { return counts.scratch_bytes == 0 ? "" : with_commas(counts.spill_bytes); }},
      {"coalescing", "The fewest 64-byte segments that could hold what waves accessed, over those that they touched",
       [](const Counts& counts) { return percent(counts.fewest_global_segments, counts.global_segments); }},
      {"LDS conflicts", "Extra passes for lanes that wanted different dwords from one bank",
       [](const Counts& counts) { return counts.lds_passes == 0 ? "" : with_commas(counts.lds_conflicts); }},
  };
  return kColumns;
}

std::map<Profile::Line, Counts> counts_by_line(const Profile& profile) {
  std::map<Profile::Line, Counts> lines;
  for (const auto& [key, kernel] : profile.kernels)
    for (const auto& [line, counts] : kernel.lines) lines[line] += counts;
  return lines;
}

void show_profile(const Profile& profile) {
  if (profile.kernels.empty()) return print_message("the profile is empty: no kernel ran in a process that exited");
  print_message("profile, in counts and not in time");
  std::vector<std::pair<std::string, Counts>> kernels, lines;
  for (const NamedKernel* kernel : busiest_first(profile))
    kernels.emplace_back(
        fmt::format("{} ({} x)", short_name(kernel->first.first), with_commas(kernel->second.launches)),
        kernel->second.counts);
  show_rows("kernel (launches)", kernels);

  for (const auto& [line, counts] : counts_by_line(profile))
    lines.emplace_back(fmt::format("{}:{}", line.file, line.number), counts);
  std::ranges::sort(lines, {},
                    [](const auto& row) { return std::pair(~row.second.instructions, std::string_view(row.first)); });
  if (lines.empty()) return print_message(kHowToGetLines);
  show_rows("line", lines);
}

void write_profile(const std::string& path, const Profile& profile) {
  const std::string ending = plain_name(std::filesystem::path(path).extension().string());
  const bool is_lcov = ending == ".info" || ending == ".lcov";
  write_file(path, ending == ".html" ? profile_page(profile) : is_lcov ? lcov_text(profile) : profile_json(profile));
}

}  // namespace wavetank
