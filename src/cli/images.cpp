#include <nlohmann/json.hpp>

#include "cli/inputs.h"
#include "cli/json_report.h"
#include "cli/table.h"

namespace wavetank {
namespace {

size_t kernel_count(const Image& image) { return image.code_object ? image.code_object->kernels().size() : 0; }

void print_json(Inputs& inputs) {
  JsonReport report("images");
  inputs.for_each_image([&](const Image& image) {
    report.add({
        {"file", image.file},
        {"member", image.member.empty() ? Json() : Json(image.member)},
        {"container", to_string(image.container)},
        {"fat_binary", image.fat_binary},
        {"label", image.label.empty() ? Json() : Json(image.label)},
        {"payload", to_string(image.payload)},
        {"target", image.target},
        {"code_object_version", image.code_object ? Json(image.code_object->version()) : Json()},
        {"linked", image.code_object && image.code_object->is_linked()},
        {"size", image.bytes.size()},
        {"kernels", kernel_count(image)},
    });
  });
  report.finish(inputs.errors());
}

std::string describe_payload(const Image& image) {
  if (!image.code_object) return std::string(to_string(image.payload));
  return "v" + std::to_string(image.code_object->version()) + (image.code_object->is_linked() ? "" : " unlinked");
}

void print_table(Inputs& inputs) {
  using Kind = Table::Kind;
  Table table({{"Target"},
               {"Code"},
               {"Bytes", Kind::kNumber},
               {"Kernels", Kind::kNumber},
               {"Container"},
               {"File", Kind::kPath}});
  inputs.for_each_image([&](const Image& image) {
    table.add({image.target, describe_payload(image), image.bytes.size(),
               image.code_object ? Table::Cell(kernel_count(image)) : "-", to_string(image.container),
               image.location()});
  });
  if (!table.empty()) table.print();
}

}  // namespace

Command::Action declare_images(Command& command) {
  const auto inputs = std::make_shared<Inputs>();
  inputs->declare_paths(command);
  inputs->declare_target(command);
  return with_json_flag(command, [inputs](bool json) {
    (json ? print_json : print_table)(*inputs);
    return inputs->exit_status();
  });
}

}  // namespace wavetank
