// The profile as one page, with no scripts and nothing to fetch.
#include <fmt/format.h>

#include <algorithm>

#include "base/numbers_text.h"
#include "binary/demangle.h"
#include "cli/profile_output.h"
#include "runtime/source_text.h"

namespace wavetank {
namespace {

constexpr std::string_view kHead = R"html(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Profile</title>
<style>
  :root { color-scheme: light dark; }
  body { margin: 24px; font: 14px/1.45 system-ui, sans-serif; }
  h1 { font-size: 20px; }
  h2 { margin-top: 32px; font-size: 15px; overflow-wrap: anywhere; }
  table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
  th, td { padding: 0 10px; text-align: right; white-space: nowrap; vertical-align: top; }
  th { position: sticky; top: 0; background: Canvas; border-bottom: 1px solid #8886; }
  th:last-child, td:last-child { width: 100%; text-align: left; }
  td:last-child { font: 13px/1.55 ui-monospace, monospace; white-space: pre-wrap; overflow-wrap: anywhere; tab-size: 4; }
  tr { background: rgb(255 140 0 / var(--heat, 0%)); }
  tr:target { outline: 2px solid Highlight; }
  .never { background: #8883; }
  .number, p { color: #888; }
</style>
<h1>Profile</h1>
<p>These are counts, not times. The more instructions a line ran, the more orange it is. Grey lines never ran.</p>
)html";

std::string escaped(std::string_view text) {
  std::string html;
  for (const char c : text) html += c == '<' ? "&lt;" : c == '&' ? "&amp;" : c == '"' ? "&quot;" : std::string(1, c);
  return html;
}

std::string headings(std::string_view next_to_last, std::string_view last) {
  std::string html = "<table>\n<tr>";
  for (const ProfileColumn& column : profile_columns())
    html += fmt::format(R"(<th title="{}">{})", column.meaning, column.heading);
  return html + fmt::format("<th>{}<th>{}\n", next_to_last, last);
}

std::string cells(const Counts* counts) {
  std::string html;
  for (const ProfileColumn& column : profile_columns())
    html += "<td>" + (counts != nullptr ? column.cell(*counts) : "");
  return html;
}

class Page {
 public:
  explicit Page(const Profile& profile) : profile_(profile), counts_(counts_by_line(profile)) {
    for (const auto& [line, workitems] : profile.coverage) files_.try_emplace(line.file, files_.size());
    for (const auto& [line, counts] : counts_) most_ = std::max(most_, counts.instructions);
  }

  std::string html() const {
    std::string html = std::string(kHead) + headings("launches", "kernel");
    for (const NamedKernel* kernel : busiest_first(profile_)) html += row_of(*kernel);
    html += "</table>\n";
    for (const auto& [file, number] : files_) html += listing_of(file);
    return html;
  }

 private:
  std::string anchor_of(const Profile::Line& line) const {
    return fmt::format("f{}-{}", files_.at(line.file), line.number);
  }

  // Its name leads to its busiest line.
  std::string row_of(const NamedKernel& named) const {
    const auto& [key, kernel] = named;
    const auto busiest =
        std::ranges::max_element(kernel.lines, {}, [](const auto& line) { return line.second.instructions; });
    const std::string link =
        busiest == kernel.lines.end() ? "" : fmt::format(R"( href="#{}")", anchor_of(busiest->first));
    return fmt::format(R"(<tr>{}<td>{}<td><a{} title="{}">{}</a> on {})"
                       "\n",
                       cells(&kernel.counts), with_commas(kernel.launches), link, escaped(key.first),
                       escaped(short_name(key.first)), escaped(key.second));
  }

  std::string row_of(const Profile::Line& line, std::string_view text) const {
    const auto counts = counts_.find(line);
    const auto covered = profile_.coverage.find(line);
    std::string look;
    if (counts != counts_.end()) look = fmt::format(R"( style="--heat:{}%")", 55 * counts->second.instructions / most_);
    if (covered != profile_.coverage.end() && covered->second == 0) look = R"( class="never")";
    return fmt::format(R"(<tr id="{}"{}>{}<td class="number">{}<td>{})"
                       "\n",
                       anchor_of(line), look, cells(counts != counts_.end() ? &counts->second : nullptr), line.number,
                       escaped(text));
  }

  std::string listing_of(const std::string& file) const {
    const SourceText source(file);
    std::string html = fmt::format("<h2>{}</h2>\n", escaped(file));
    if (source.line_count() == 0) html += "<p>This file could not be read.</p>\n";
    html += headings("line", "source");
    for (u32 number = 1; number <= source.line_count(); ++number) html += row_of({file, number}, source.line(number));
    for (auto rest = profile_.coverage.upper_bound({file, source.line_count()});
         rest != profile_.coverage.end() && rest->first.file == file; ++rest)
      html += row_of(rest->first, "");
    return html + "</table>\n";
  }

  const Profile& profile_;
  const std::map<Profile::Line, Counts> counts_;
  std::map<std::string, size_t> files_;
  u64 most_ = 1;
};

}  // namespace

std::string profile_page(const Profile& profile) { return Page(profile).html(); }

}  // namespace wavetank
