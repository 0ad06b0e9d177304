#include "cli/inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/printable.h"
#include "cli/terminal.h"

namespace wavetank {

TargetFilter::TargetFilter(const std::vector<std::string>& texts) : filters_(texts.size()) {
  std::ranges::transform(texts, filters_.begin(), parse_target_id);
}

bool TargetFilter::keeps(const TargetId& target) const {
  return filters_.empty() ||
         std::ranges::any_of(filters_, [&](const TargetId& filter) { return names(filter, target); });
}

bool TargetFilter::keeps(const Image& image) const {
  if (filters_.empty()) return true;
  const std::optional<TargetId> target = image.target_id();
  return target && keeps(*target);
}

void Inputs::declare_paths(Command& command, Command::Need need) {
  command.option("PATH", "", paths_, "Programs, libraries, objects, archives, bundles, code objects or folders", need);
}

void Inputs::declare_target(Command& command) {
  command.option("--target", "TARGET", targets_,
                 "Keep only the images for this target, such as gfx90a or gfx90a:xnack-");
}

void Inputs::declare_match(Command& command) {
  command.option("--match", kPatternValue, pattern_, "Keep only the kernels whose demangled name holds a match");
}

size_t Inputs::for_each_image(const std::vector<std::string>& paths, const Visit& visit) {
  compiled_pattern_ = NamePattern(pattern_);
  const TargetFilter filter(targets_);
  size_t visited = 0;
  const size_t earlier_errors = errors_.size();
  std::set<std::string> left_out;
  ProgressBar bar;
  read_images(paths, {.image =
                          [&](const Image& image) {
                            if (!filter.keeps(image)) return void(left_out.insert(image.target));
                            ++visited;
                            visit(image);
                          },
                      .problem = [&](const std::string& message) { print_message(errors_.emplace_back(message)); },
                      .progress = [&](f64 done) { bar.update(done); }});

  if (visited == 0 && !left_out.empty()) {
    print_message(fmt::format("no image for {} in {}, only for {}", fmt::join(targets_, " or "), fmt::join(paths, ", "),
                              fmt::join(left_out, ", ")));
  } else if (visited == 0 && errors_.size() == earlier_errors) {
    print_message(fmt::format("no GPU code in {}", fmt::join(paths, ", ")));
  }
  return visited;
}

bool Inputs::matches(const std::string& demangled_name) const { return compiled_pattern_.matches(demangled_name); }

}  // namespace wavetank
