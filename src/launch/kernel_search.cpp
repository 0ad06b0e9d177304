#include "launch/kernel_search.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "binary/demangle.h"
#include "device/spelling.h"
#include "launch/kernel_signature.h"

namespace wavetank {
namespace {

constexpr size_t kMostListed = 8;

enum class Match : u8 { kNone, kUnqualified, kWithoutTemplateArguments, kWithoutParameters, kWhole };

std::string without_spaces(std::string_view text) {
  std::string kept(text);
  std::erase(kept, ' ');
  return kept;
}

Match match(const KernelCode& kernel, const std::string& demangled, const std::string& wanted) {
  const std::string whole = without_spaces(demangled);
  if (wanted == kernel.name || wanted == kernel.symbol || wanted == whole || "void" + wanted == whole) {
    return Match::kWhole;
  }
  const std::string name = without_spaces(FunctionName(demangled).name), plain = name.substr(0, name.find('<'));
  if (wanted == name) return Match::kWithoutParameters;
  if (wanted == plain) return Match::kWithoutTemplateArguments;
  const std::string last = "::" + wanted;
  return whole.ends_with(last) || name.ends_with(last) || plain.ends_with(last) ? Match::kUnqualified : Match::kNone;
}

std::string listed(const std::set<std::string>& names) {
  const size_t shown = std::min(names.size(), kMostListed);
  const std::string text = fmt::format("{}", fmt::join(names.begin(), std::next(names.begin(), i64(shown)), "; "));
  return shown == names.size() ? text : fmt::format("{}; and {} more", text, names.size() - shown);
}

[[noreturn]] void refuse_unknown(const std::string& path, std::string_view name, const std::set<std::string>& all) {
  if (all.size() <= kMostListed) throw Error("{} has no kernel named {}, only {}", path, name, listed(all));
  std::map<std::string, std::string_view> by_plain_name;
  for (const std::string& demangled : all) {
    const std::string qualified = FunctionName(demangled).name;
    by_plain_name.emplace(qualified.substr(0, qualified.find('<')), demangled);
  }
  std::vector<std::string_view> plain_names;
  plain_names.reserve(by_plain_name.size());
  for (const auto& [plain, demangled] : by_plain_name) plain_names.push_back(plain);
  throw Error("{} has no kernel named {}; the nearest of its {} is {}, and `wavetank kernels` lists them", path, name,
              all.size(), by_plain_name.at(std::string(nearest_name(name, plain_names))));
}

}  // namespace

FatBinary FoundKernel::fat_binary() const {
  FatBinary binary{images.front().file};
  for (const Image& image : images) binary.images.push_back({image.target, image.target_id()});
  return binary;
}

const Image* FoundKernel::image_for(const DeviceDescription& device) const {
  const Image* generic = nullptr;
  for (const Image& image : images) {
    const TargetId& target = image.code_object->target();
    if (!fits(target, device.arch)) continue;
    if (!target.processor->is_generic()) return &image;
    if (generic == nullptr) generic = &image;
  }
  return generic;
}

FoundKernel find_kernel(const std::string& path, std::string_view name) {
  return find_kernel(path, name, [&](const ImageVisitor& visitor) { read_images({path}, visitor); });
}

FoundKernel find_kernel(const std::string& path, std::string_view name,
                        const std::function<void(const ImageVisitor&)>& visit_images) {
  const std::string wanted = without_spaces(name);
  Match best = Match::kUnqualified;
  std::map<std::string, std::vector<Image>> found;
  std::set<std::string> all, other_payloads;
  std::string problem;
  const auto search = [&](const Image& image) {
    if (!image.code_object) return void(other_payloads.emplace(to_string(image.payload)));
    for (const KernelCode& kernel : image.code_object->kernels()) {
      const Match how = match(kernel, *all.insert(demangle(kernel.name)).first, wanted);
      if (how < best) continue;
      if (std::exchange(best, how) < how) found.clear();
      // An image keeps its whole bundle in memory, and a template's kernel may be in hundreds.
      std::vector<Image>& images = found[std::string(kernel.name)];
      if (found.size() == 1 && std::ranges::count(images, image.target, &Image::target) == 0) images.push_back(image);
    }
  };
  visit_images({.image = search, .problem = [&](const std::string& message) {
                  if (problem.empty()) problem = message;
                }});

  if (found.size() == 1) return {found.begin()->first, std::move(found.begin()->second), problem};
  if (!found.empty()) {
    std::set<std::string> candidates;
    for (const auto& [mangled, images] : found) candidates.insert(demangle(mangled));
    throw Error("{} names {} kernels in {}: {}", name, found.size(), path, listed(candidates));
  }
  if (!problem.empty()) throw Error("{}", problem);
  if (!all.empty()) refuse_unknown(path, name, all);
  if (other_payloads.empty()) throw Error("no kernel in {}", path);
  throw Error("{} has no kernel in machine code, only {}", path, fmt::join(other_payloads, " and "));
}

}  // namespace wavetank
