#include "device/description.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "device/compiler_flags.h"
#include "device/product.h"
#include "support/process.h"

namespace wavetank {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

DeviceDescription one(std::string_view argument) { return find_devices(argument).at(0); }

std::string with_crlf(std::string_view text) {
  std::string converted;
  for (const char letter : text) converted += letter == '\n' ? "\r\n" : std::string(1, letter);
  return converted;
}

constexpr std::string_view kRocminfo = R"([me@login ~]$ rocminfo
HSA Agents
*******
Agent 1
*******
  Name:                    AMD EPYC 9654
  Device Type:             CPU
  Compute Unit:            96
*******
Agent 2
*******
  Name:                    gfx942
  Marketing Name:          AMD Instinct MI300A
  Device Type:             GPU
  Cache Info:
    L1:                      32(0x20) KB
  Compute Unit:            38
  Wavefront Size:          64(0x40)
  Workgroup Max Size:      1024(0x400)
  Workgroup Max Size per Dimension:
    x                        1024(0x400)
  Max Work-item Per CU:    2048(0x800)
  Pool Info:
    Pool 1
      Segment:                 GLOBAL; FLAGS: COARSE GRAINED
      Size:                    16777216(0x1000000) KB
    Pool 2
      Segment:                 GROUP
      Size:                    64(0x40) KB
  ISA Info:
    ISA 1
      Name:                    amdgcn-amd-amdhsa--gfx942:sramecc+:xnack+
    ISA 2
      Name:                    amdgcn-amd-amdhsa--gfx9-4-generic:sramecc+:xnack+
*** Done ***
)";

TEST(DeviceDescription, ProductsAreFoundAsPeopleTypeThem) {
  const struct {
    const char *typed, *arch;
    u32 num_cu, num_chiplets, wavefront_size;
  } cases[] = {
      {"mi250x", "gfx90a:sramecc+:xnack-", 110, 1, 64},  // One of its two dies.
      {"AMD Instinct MI300X", "gfx942:sramecc+:xnack-", 304, 8, 64},
      {"RX 6600", "gfx1032", 28, 1, 32},
      {"Radeon RX 7900 XTX", "gfx1100", 96, 1, 32},
      {"w7900", "gfx1100", 96, 1, 32},
      {"Radeon VII", "gfx906:sramecc-:xnack-", 60, 1, 64},
      {"Radeon Pro VII", "gfx906:sramecc+:xnack-", 60, 1, 64},
      {" GFX90A:Xnack+ ", "gfx90a:xnack+", 110, 1, 64},
  };
  for (const auto& c : cases) {
    const DeviceDescription device = one(c.typed);
    EXPECT_EQ(to_string(device.arch), c.arch) << c.typed;
    EXPECT_EQ(device.num_cu, c.num_cu) << c.typed;
    EXPECT_EQ(device.num_chiplets, c.num_chiplets) << c.typed;
    EXPECT_EQ(device.wavefront_size, c.wavefront_size) << c.typed;
  }
}

TEST(DeviceDescription, EveryProductAndProcessorSurvivesJson) {
  std::vector<DeviceDescription> devices;
  for (const Product& product : all_products()) {
    EXPECT_EQ(find_product(short_name(product)), &product) << "two products share the name " << product.model;
    EXPECT_EQ(find_product(describe(product).name), &product);
    devices.push_back(describe(product));
  }
  for (const Processor& processor : all_processors()) devices.push_back(one(processor.name));
  devices.push_back(one(R"({"backend": "level_zero", "type": "cpu"})"));
  EXPECT_EQ(devices_from_json(devices_to_json(devices)), devices);
}

TEST(DeviceDescription, IsNormalised) {
  const DeviceDescription zeros = one(R"({"arch": "gfx1100", "wavefront_size": 0, "num_cu": 0, "num_chiplets": 0,
      "max_threads_per_cu": 0, "max_threads_per_block": 0, "max_shared_memory_per_block": 0})");
  EXPECT_EQ(zeros.wavefront_size, 32);
  for (const u32 value : {zeros.num_cu, zeros.num_chiplets, zeros.max_threads_per_cu, zeros.max_threads_per_block,
                          zeros.max_shared_memory_per_block})
    EXPECT_EQ(value, 1);

  const DeviceDescription usual = one(R"({"arch": "gfx950"})");
  EXPECT_EQ(one(R"({"arch": "gfx950", "num_cu": 256.0})"), usual);
  EXPECT_EQ(usual.name, "gfx950");
  EXPECT_EQ(one(R"([{"arch": "gfx950", "name": "Agent 2"}])").name, "Agent 2") << "it is not rocminfo's output";
  EXPECT_EQ(usual.max_threads_per_cu, 2048);
  EXPECT_EQ(usual.max_shared_memory_per_block, 160 * 1024);
  EXPECT_THAT(usual.aspects, ElementsAre("atomic64", "fp16", "fp64", "gpu", "matrix"));
  EXPECT_THAT(one(R"({"arch": "gfx950", "aspects": []})").aspects, ElementsAre("gpu"));
  EXPECT_THAT(one(R"({"backend": "Level_Zero", "type": "CPU", "aspects": ["FP64", "fp64"]})").aspects,
              ElementsAre("cpu", "fp64"));
}

TEST(DeviceDescription, MistakesAreNamed) {
  const std::pair<std::string, const char*> cases[] = {
      {"mi205x", "the nearest name is mi2"},
      {"gfx1110", "the nearest is gfx1"},
      {"absent.json", "absent.json: cannot be opened"},
      {"/dev/zero", "holds zero bytes"},
      {R"({"arch": "gfx90a", "num_cus": 4})", "unknown key \"num_cus\"; the nearest is num_cu"},
      {R"({"arch": "gfx90a", "num_cu": "4"})", "num_cu must be a whole number"},
      {R"({"arch": "gfx90a", "num_cu": 1.5})", "num_cu must be a whole number"},
      {R"({"arch": "gfx90a", "num_cu": -1})", "num_cu must be a whole number"},
      {R"({"arch": "gfx90a", "num_cu": 4294967296})", "num_cu must be a whole number"},
      {R"({"arch": "gfx90a", "num_cu": 4, "num_cu": 8})", "\"num_cu\" is given twice"},
      {R"({"arch": "gfx90a", "aspects": "fp64"})", "aspects must be an array of strings"},
      {R"({"arch": "gfx90a", "type": "fpga"})", "type must be gpu, cpu or accelerator"},
      {R"({"arch": "gfx90a", "wavefront_size": 32})", "gfx90a has only 64"},
      {R"({"arch": "gfx1250", "wavefront_size": 64})", "gfx1250 has only 32"},
      {R"({"arch": "gfx1100", "wavefront_size": 48})", "must be 32 or 64"},
      {R"([{"arch": "gfx90a"}, {"num_cu": 4}])", "device 1: arch is missing"},
      {R"({"arch": "gfx90a",})", "line 1, column 19"},
      {std::string(100000, '['), "nested too deeply"},
  };
  for (const auto& [argument, message] : cases)
    EXPECT_THAT([&] { find_devices(argument); }, ThrowsMessage<Error>(HasSubstr(message)));
}

TEST(DeviceDescription, RocminfoGivesItsGpus) {
  DeviceDescription expected = one("gfx942:sramecc+:xnack+");
  expected.name = "AMD Instinct MI300A";
  expected.num_cu = 38;
  expected.num_chiplets = 1;  // A partition of one die.
  expected.memory_bytes = u64{16} << 30;
  const test::TempFolder folder;
  EXPECT_THAT(find_devices(folder.write("node.txt", kRocminfo)), ElementsAre(expected));

  const auto cut_at = [&](std::string_view end) { devices_from_rocminfo(kRocminfo.substr(0, kRocminfo.find(end))); };
  EXPECT_THAT([&] { cut_at("Pool 2"); }, ThrowsMessage<Error>(HasSubstr("cut short")));
  EXPECT_THAT([&] { cut_at("xnack+"); }, ThrowsMessage<Error>(HasSubstr("unknown target feature")));
  EXPECT_THAT([&] { cut_at("Agent 2"); }, ThrowsMessage<Error>(HasSubstr("no GPU")));
}

TEST(DeviceDescription, FilesSavedOnWindowsReadTheSame) {
  const test::TempFolder folder;
  for (const std::string_view text : {kRocminfo, std::string_view("{\n\"arch\": \"gfx90a\",\n\"num_cu\": 7\n}\n")})
    EXPECT_EQ(find_devices(folder.write("windows", "\xef\xbb\xbf" + with_crlf(text))),
              find_devices(folder.write("plain", text)));
  const std::string utf16 = folder.write("utf16", std::string_view("\xff\xfe{\0}\0", 6));
  EXPECT_THAT([&] { find_devices(utf16); }, ThrowsMessage<Error>(HasSubstr("UTF-16")));
}

TEST(DeviceDescription, ARunnableDeviceStatesItsFeatures) {
  EXPECT_EQ(to_string(as_runnable(one("gfx90a")).arch), "gfx90a:sramecc+:xnack-");
  EXPECT_EQ(to_string(as_runnable(one("gfx90c:xnack+")).arch), "gfx90c:xnack+");
  EXPECT_EQ(to_string(as_runnable(one("gfx1100")).arch), "gfx1100");
  EXPECT_THROW(as_runnable(one("gfx11-generic")), Error);
  EXPECT_THROW(as_runnable(one(R"({"backend": "level_zero"})")), Error);
}

TEST(CompilerFlags, AreOnesThatClangAcceptsTogether) {
  using Strings = std::vector<std::string>;
  const std::pair<Strings, Strings> cases[] = {
      {{"mi250x", "mi210", "rx6600"}, {"--offload-arch=gfx90a:sramecc+:xnack-", "--offload-arch=gfx1032"}},
      {{"mi250x", "gfx90a:xnack+"}, {"--offload-arch=gfx90a:xnack-", "--offload-arch=gfx90a:xnack+"}},
      {{R"({"arch": "gfx1100", "wavefront_size": 64})"}, {"--offload-arch=gfx1100", "-mwavefrontsize64"}},
  };
  for (const auto& [devices, flags] : cases) {
    EXPECT_EQ(compiler_flags(find_all_devices(devices)), flags);
    Strings command = {"clang++-22", "-x", "hip", "-nogpuinc", "-nogpulib", "-fsyntax-only", "/dev/null"};
    command.insert(command.end(), flags.begin(), flags.end());
    EXPECT_EQ(test::run(command).status, 0) << flags.front();
  }
}

}  // namespace
}  // namespace wavetank
