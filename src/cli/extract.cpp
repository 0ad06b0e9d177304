#include <algorithm>
#include <filesystem>
#include <map>

#include "base/error.h"
#include "base/output_file.h"
#include "base/printable.h"
#include "cli/inputs.h"
#include "cli/output_paths.h"
#include "cli/terminal.h"

namespace wavetank {
namespace {

namespace fs = std::filesystem;

// Names come from the file, so only characters that mean nothing in a path or to a shell are kept.
std::string plain(std::string_view text) {
  constexpr size_t kLongest = 100;
  std::string result(text.substr(0, kLongest));
  const auto is_special = [](unsigned char c) { return std::isalnum(c) == 0 && c != '+' && c != '-' && c != '.'; };
  std::ranges::replace_if(result, is_special, '_');
  return result;
}

std::string_view extension(const Image& image) {
  if (image.code_object) return image.code_object->is_linked() ? "hsaco" : "o";
  if (image.payload == Payload::kBitcode) return "bc";
  return image.payload == Payload::kSpirv ? "spv" : "bin";
}

int extract(Inputs& inputs, const fs::path& folder) {
  std::map<std::string, unsigned> uses;
  OutputPaths outputs(list_binaries(inputs.paths()));
  inputs.for_each_image([&](const Image& image) {
    std::error_code error;
    fs::create_directories(folder, error);
    // Not an Error, which would be blamed on this image and be met again with the next.
    if (error) throw std::system_error(error, "cannot make the folder " + folder.string());

    // The number tells apart the images of one file and target, and those of files that share a name.
    const std::string stem = plain(fs::path(image.file).filename().string()) + '.' + plain(image.target);
    const fs::path path = folder / fmt::format("{}.{}.{}", stem, uses[stem]++, extension(image));
    outputs.add(path);
    replace_file(path, image.bytes.text());
    print_output(printable(path.string()) + '\n');
  });
  return inputs.exit_status();
}

}  // namespace

Command::Action declare_extract(Command& command) {
  struct Options {
    Inputs inputs;
    std::string folder;
  };
  const auto options = std::make_shared<Options>();
  options->inputs.declare_paths(command);
  command.option("-o,--output", "DIR", options->folder, "The folder to write to; it is made if need be",
                 Command::Need::kRequired);
  options->inputs.declare_target(command);
  return [options] { return extract(options->inputs, options->folder); };
}

}  // namespace wavetank
