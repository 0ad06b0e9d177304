#include "runtime/finding.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>

#include "base/colour.h"
#include "base/printable.h"
#include "binary/demangle.h"
#include "runtime/rank.h"

namespace wavetank {
namespace {

std::string to_text(const Dim3& point) { return fmt::format("({})", fmt::join(point, ", ")); }

// A line of source, and under it a caret at the column.
std::string excerpt(const Place::Frame& frame) {
  std::string text = frame.text;
  std::ranges::replace(text, '\t', ' ');
  const size_t indent = text.find_first_not_of(' ');
  if (indent == std::string::npos) return "";
  std::string lines = fmt::format("    {:>5} | {}\n", frame.line, printable(text.substr(indent)));
  if (frame.column > indent && frame.column <= text.size()) {
    // One space for each character before the column, which counts bytes.
    const std::string before = printable(text.substr(indent, frame.column - 1 - indent));
    const auto width = std::ranges::count_if(before, starts_character);
    lines += fmt::format("          | {:{}}^\n", "", width);
  }
  return lines;
}

std::string to_text(const Frames& stack) {
  std::string text;
  for (size_t depth = 0; const Place::Frame& frame : stack) {
    std::string position = frame.file;
    if (frame.line != 0) position += fmt::format(":{}", frame.line);
    if (frame.line != 0 && frame.column != 0) position += fmt::format(":{}", frame.column);
    text += fmt::format("  #{} {} at {}\n", depth++, printable(frame.function), printable(position));
    if (!is_system_file(frame.file)) text += excerpt(frame);
  }
  return text;
}

std::string to_text(const Place& place, const std::string& first_kernel) {
  std::string text;
  if (!place.action.empty()) text += fmt::format("\n  {}:\n", printable(place.action));
  if (!place.kernel.empty() && place.kernel != first_kernel) {
    text += fmt::format("  kernel       {}\n", printable(place.kernel));
  }
  text += fmt::format("  work-item    {} of workgroup {}\n", to_text(place.workitem), to_text(place.workgroup));
  text += fmt::format("  instruction  {}\n", printable(place.instruction));
  text +=
      fmt::format("  at           {:#x}{}{}\n", place.pc, place.symbol.empty() ? "" : ", ", printable(place.symbol));
  return place.stack.empty() ? text : text + '\n' + to_text(place.stack);
}

std::string headed(std::string_view heading, const Frames& stack) {
  return stack.empty() ? "" : fmt::format("\n  {}:\n{}", heading, to_text(stack));
}

std::string lines_of(const Frames& stack) {
  std::string text;
  for (const Place::Frame& frame : stack) text += fmt::format("{}:{:010}\n", frame.file, frame.line);
  return text;
}

// What a finding shares with all others at its place. The compiler may make many instructions of one line.
std::vector<std::string> place_key(const Finding& finding) {
  std::vector<std::string> key;
  key.reserve(finding.accesses.size());
  for (const Place& place : finding.accesses) {
    const bool has_line = !finding.is_fault() && !place.stack.empty() && place.stack.front().line != 0;
    key.push_back(place.kernel + '\n' + (has_line ? lines_of(place.stack) : fmt::format("{:016x}", place.pc)));
  }
  std::ranges::sort(key);
  if (!key.empty()) return key;
  // A message may hold addresses, which differ between processes. It tells findings apart only where nothing else does.
  return {finding.blamed_stack().empty() ? finding.message : lines_of(finding.blamed_stack())};
}

// Of the findings at one place the least is shown, so that it does not matter which process came first.
auto precedence_of(const Finding& finding) {
  std::vector<std::tuple<Dim3, Dim3, u64>> places;
  places.reserve(finding.accesses.size());
  for (const Place& place : finding.accesses) {
    const auto z_first = [](const Dim3& point) { return Dim3{point[2], point[1], point[0]}; };
    places.emplace_back(z_first(place.workgroup), z_first(place.workitem), place.pc);
  }
  return std::tuple(std::move(places), finding.message, finding.notes);
}

}  // namespace

bool is_system_file(std::string_view file) {
  // Where distributions, ROCm and compilers keep headers, and where the device libraries were built.
  for (const std::string_view start : {"/usr/include/", "/usr/lib/", "/usr/bin/../", "/opt/rocm"}) {
    if (file.starts_with(start)) return true;
  }
  for (const std::string_view part : {"/include/hip/", "/include/c++/", "/lib/clang/", "/libgomp/", "/newlib/"}) {
    if (file.find(part) != std::string_view::npos) return true;
  }
  return false;
}

const Place::Frame* user_frame(const Frames& stack) {
  const auto is_users = [](const Place::Frame& frame) { return !is_system_file(frame.file); };
  auto found =
      std::ranges::find_if(stack, [&](const Place::Frame& frame) { return is_users(frame) && frame.line != 0; });
  if (found == stack.end()) found = std::ranges::find_if(stack, is_users);
  if (found != stack.end()) return &*found;
  return stack.empty() ? nullptr : &stack.front();
}

const Place::Frame* Place::user_frame() const { return wavetank::user_frame(stack); }

const Frames& Finding::blamed_stack() const {
  if (!accesses.empty()) return accesses.front().stack;
  return host_stack.empty() && allocation ? allocation->allocated_at : host_stack;
}

std::vector<u32> own_ranks() {
  const std::optional<Rank> rank = Rank::from_environment();
  return rank ? std::vector{rank->number} : std::vector<u32>();
}

bool messages_have_colour() { return shows_colour(STDERR_FILENO); }

std::string to_text(const Finding& finding, bool colour) {
  const std::string heading =
      fmt::format("wavetank: {}{}", finding.is_warning ? "warning: " : "", printable(finding.message));
  std::string text =
      colour ? fmt::format("\x1b[1;{}m{}\x1b[0m\n", finding.is_warning ? 33 : 31, heading) : heading + '\n';
  if (!finding.is_fault()) {
    text += fmt::format("  finding      {}:{}, {}\n", finding.check, finding.kind,
                        finding.count == 1 ? "once" : with_commas(finding.count) + " times");
  }
  if (!finding.ranks.empty()) {
    text += fmt::format("  {:13}{}\n", finding.ranks.size() == 1 ? "rank" : "ranks", fmt::join(finding.ranks, ", "));
  }
  if (!finding.kernel.empty()) text += fmt::format("  kernel       {}\n", printable(finding.kernel));
  for (const Place& place : finding.accesses) text += to_text(place, finding.kernel);
  text += headed("called on the host", finding.host_stack);
  if (!finding.notes.empty()) text += '\n';
  for (const std::string& note : finding.notes) text += fmt::format("  {}\n", printable(note));
  if (!finding.allocation) return text;
  return text + headed("freed on the host", finding.allocation->freed_at) +
         headed("allocated on the host", finding.allocation->allocated_at);
}

std::string summary(const Finding& finding) {
  std::string text = finding.message;
  if (!finding.kernel.empty()) text += fmt::format(", in {}", short_name(finding.kernel));
  const Place::Frame* frame = user_frame(finding.blamed_stack());
  if (frame != nullptr) text += fmt::format(" at {}:{}", frame->file, frame->line);
  return text;
}

std::vector<Finding> merged(std::vector<Finding> findings) {
  std::map<std::tuple<std::string, std::string, std::string, std::vector<std::string>>, Finding> by_place;
  for (Finding& finding : findings) {
    const std::string kernel = finding.accesses.size() > 1 ? std::string() : finding.kernel;
    const auto [entry, is_new] =
        by_place.try_emplace({finding.check, finding.kind, kernel, place_key(finding)}, finding);
    if (is_new) continue;
    Finding& kept = entry->second;
    kept.count = finding.count += kept.count;
    kept.ended_process = finding.ended_process |= kept.ended_process;
    std::vector<u32> ranks;
    std::ranges::set_union(kept.ranks, finding.ranks, std::back_inserter(ranks));
    kept.ranks = finding.ranks = ranks;
    if (precedence_of(finding) < precedence_of(kept)) kept = std::move(finding);
  }
  findings.clear();
  for (auto& [key, finding] : by_place) findings.push_back(std::move(finding));
  return findings;
}

}  // namespace wavetank
