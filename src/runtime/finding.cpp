#include "runtime/finding.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "base/printable.h"
#include "binary/demangle.h"

namespace wavetank {
namespace {

bool is_system_file(std::string_view file) {
  // Where distributions, ROCm and compilers keep headers, and where the device libraries were built.
  for (const std::string_view start : {"/usr/include/", "/usr/lib/", "/usr/bin/../", "/opt/rocm"}) {
    if (file.starts_with(start)) return true;
  }
  for (const std::string_view part : {"/include/hip/", "/include/c++/", "/lib/clang/"}) {
    if (file.find(part) != std::string_view::npos) return true;
  }
  return false;
}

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
    const auto width = std::ranges::count_if(before, [](char byte) { return (byte & 0xc0) != 0x80; });
    lines += fmt::format("          | {:{}}^\n", "", width);
  }
  return lines;
}

std::string to_text(const Place& place) {
  std::string text =
      fmt::format("  work-item    {} of workgroup {}\n", to_text(place.workitem), to_text(place.workgroup));
  text += fmt::format("  instruction  {}\n", printable(place.instruction));
  text +=
      fmt::format("  at           {:#x}{}{}\n", place.pc, place.symbol.empty() ? "" : ", ", printable(place.symbol));
  if (!place.stack.empty()) text += '\n';
  for (size_t depth = 0; const Place::Frame& frame : place.stack) {
    std::string position = frame.file;
    if (frame.line != 0) position += fmt::format(":{}", frame.line);
    if (frame.line != 0 && frame.column != 0) position += fmt::format(":{}", frame.column);
    text += fmt::format("  #{} {} at {}\n", depth++, printable(frame.function), printable(position));
    if (!is_system_file(frame.file)) text += excerpt(frame);
  }
  return text;
}

}  // namespace

const Place::Frame* Place::user_frame() const {
  const auto found = std::ranges::find_if_not(stack, is_system_file, &Frame::file);
  if (found != stack.end()) return &*found;
  return stack.empty() ? nullptr : &stack.front();
}

std::string to_text(const Finding& finding, bool colour) {
  const std::string heading = fmt::format("wavetank: {}", printable(finding.message));
  std::string text = colour ? fmt::format("\x1b[1;31m{}\x1b[0m\n", heading) : heading + '\n';
  if (!finding.kernel.empty()) text += fmt::format("  kernel       {}\n", printable(finding.kernel));
  for (const Place& place : finding.accesses) text += to_text(place);
  if (!finding.notes.empty()) text += '\n';
  for (const std::string& note : finding.notes) text += fmt::format("  {}\n", printable(note));
  return text;
}

std::string summary(const Finding& finding) {
  std::string text = finding.message;
  if (!finding.kernel.empty()) text += fmt::format(", in {}", short_name(finding.kernel));
  const Place::Frame* frame = finding.accesses.empty() ? nullptr : finding.accesses.front().user_frame();
  if (frame != nullptr) text += fmt::format(" at {}:{}", frame->file, frame->line);
  return text;
}

std::vector<Finding> merged(std::vector<Finding> findings) {
  // A message holds addresses, which differ between processes. It tells findings apart only where nothing else does.
  using Key = std::tuple<std::string, std::string, std::string, std::vector<u64>, std::string>;
  std::map<Key, Finding> by_place;
  for (Finding& finding : findings) {
    std::vector<u64> pcs;
    pcs.reserve(finding.accesses.size());
    for (const Place& place : finding.accesses) pcs.push_back(place.pc);
    const Key key{finding.check, finding.kind, finding.kernel, pcs, pcs.empty() ? finding.message : ""};
    const u64 count = finding.count;
    const auto [entry, is_new] = by_place.try_emplace(key, std::move(finding));
    if (!is_new) entry->second.count += count;
  }
  findings.clear();
  for (auto& [key, finding] : by_place) findings.push_back(std::move(finding));
  return findings;
}

std::string with_commas(u64 number) { return fmt::format("{}", fmt::group_digits(number)); }

}  // namespace wavetank
