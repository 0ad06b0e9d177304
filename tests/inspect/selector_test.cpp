#include "inspect/selector.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <thread>

#include "device/version_override.h"
#include "inspect/device_choice.h"
#include "support/gpu_inputs.h"

namespace wavetank {
namespace {

using Strings = std::vector<std::string>;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

FatBinary built_for(const std::string& target) {
  if (target == "spirv64") return {"app", {{target, std::nullopt, true}}};
  return {"app", {{target, parse_target_id(target)}}};
}

TEST(Selector, ScoresAsSyclDoes) {
  const std::vector<DeviceDescription> devices = find_devices(R"([
      {"backend": "level_zero", "type": "accelerator"}, {"backend": "level_zero", "type": "cpu", "aspects": ["fp64"]},
      {"backend": "level_zero"}, {"arch": "gfx90a"}, {"arch": "gfx1030"}])");
  const struct {
    const char* why;
    Strings targets;
    Selector selector;
    std::vector<int> scores;
    std::optional<size_t> selected;
  } cases[] = {
      {"without images, Level Zero tips it", {}, {}, {125, 350, 550, 500, 500}, 2},
      {"an image outweighs the back end", {"gfx1030"}, {}, {125, 350, 550, 500, 1500}, 4},
      {"SPIR-V fits Level Zero", {"spirv64"}, {}, {1125, 1350, 1550, 500, 500}, 2},
      {"the earlier of equals wins", {"gfx1030", "gfx90a"}, {}, {125, 350, 550, 1500, 1500}, 3},
      {"a type rules out the others", {"gfx90a"}, {DeviceType::kCpu}, {-1, 1050, -1, -1, -1}, 1},
      {"a required aspect", {"gfx1030"}, {.required = {"FP64"}}, {-1, 1050, -1, 1000, 2000}, 4},
      {"a denied aspect", {"gfx90a"}, {.required = {"gpu"}, .denied = {"matrix"}}, {-1, -1, 1050, -1, 1000}, 2},
      {"nothing is left", {"gfx90a"}, {.required = {"cpu", "matrix"}}, {-1, -1, -1, -1, -1}, std::nullopt},
  };
  for (const auto& c : cases) {
    ImageRegistry registry;
    for (const std::string& target : c.targets) registry.add(built_for(target));
    const Selection selection = select_device(registry, devices, c.selector);
    std::vector<int> scores;
    for (const Verdict& verdict : selection.verdicts) {
      scores.push_back(verdict.score);
      EXPECT_FALSE(verdict.reasons.empty());
    }
    EXPECT_EQ(scores, c.scores) << c.why;
    EXPECT_EQ(selection.selected, c.selected) << c.why;
  }
}

TEST(Selector, AmongEqualScoresPrefersTheDeviceThatAllTheCodeFits) {
  const ImageRegistry registry({built_for("gfx90a"), built_for("gfx90a:xnack+")});
  const Selection selection = select_device(registry, find_all_devices(Strings{"gfx90a:xnack-", "gfx90a:xnack+"}));
  EXPECT_EQ(selection.selected, 1);
  EXPECT_EQ(selection.verdicts[0].score, 1500);
  EXPECT_FALSE(selection.verdicts[0].compatible);
}

TEST(Selector, CodeThatNeedsOppositeSettingsFitsNoDevice) {
  const ImageRegistry registry({built_for("gfx90a:xnack-"), built_for("gfx90a:xnack+")});
  const Verdict verdict = select_device(registry, find_devices("gfx90a")).verdicts[0];
  EXPECT_FALSE(verdict.compatible);
  EXPECT_THAT(verdict.reasons.front(), HasSubstr("no one setting"));
}

TEST(ImageRegistry, ThreadsRegisterAndSelectAtOnce) {
  ImageRegistry registry;
  const auto work = [&](const std::string& target) {
    const std::vector<DeviceDescription> devices = find_devices(target);
    for (int i = 0; i < 500; ++i) {
      const ImageRegistry::Handle handle = registry.add(built_for(target));
      EXPECT_EQ(select_device(registry, devices).verdicts[0].score, 1500);
      EXPECT_TRUE(registry.remove(handle));
      EXPECT_FALSE(registry.remove(handle));
      EXPECT_EQ(select_device(registry, devices).verdicts[0].score, 500);
    }
  };
  std::vector<std::jthread> threads;
  for (const char* target : {"gfx906", "gfx90a", "gfx942", "gfx1100"}) threads.emplace_back(work, target);
  threads.clear();
  EXPECT_TRUE(registry.snapshot().empty());
}

TEST(DeviceChoice, TakesTheVersionOverrideIntoAccount) {
  const struct {
    const char *why, *version, *image;
    Strings given;
    const char* presented;
    size_t problems;
  } cases[] = {
      {"it replaces the default", "10.3.0", "gfx1030", {}, "gfx1030", 0},
      {"it chooses within a family", "10.3.1", "gfx10-3-generic", {}, "gfx1031", 0},
      {"it makes a sibling's image fit", "10.3.0", "gfx1030", {"rx6600"}, "gfx1030", 0},
      {"the device's own image then does not", "10.3.0", "gfx1032", {"rx6600"}, "gfx1030", 1},
      {"a feature that the processor lacks goes", "9.0.0", "gfx900", {"mi50"}, "gfx900:xnack-", 0},
  };
  for (const auto& c : cases) {
    setenv("HSA_OVERRIDE_GFX_VERSION", c.version, 1);
    const DeviceChoice choice = choose_devices_for(std::vector{built_for(c.image)}, find_all_devices(c.given),
                                                   default_device(), [](const Processor&) { return true; });
    EXPECT_EQ(to_string(as_presented(choice.devices.at(0)).arch), c.presented) << c.why;
    EXPECT_EQ(choice.problems.size(), c.problems) << c.why;
  }
  unsetenv("HSA_OVERRIDE_GFX_VERSION");
}

class DeviceChoiceTest : public testing::Test {
 protected:
  std::string link(const Strings& own_targets, const Strings& library_targets) {
    const std::string name = "lib" + std::to_string(++programs_);
    const auto objects = [&](const Strings& targets) {
      return Strings{inputs_.hip_object(targets.empty() ? "int host_only;" : "__global__ void k() {}", targets)};
    };
    return inputs_.shared_library(name + "_user", objects(own_targets),
                                  {inputs_.shared_library(name, objects(library_targets))});
  }

  static DeviceChoice choose(const std::string& program, const Strings& given = {}) {
    const auto is_instinct = [](const Processor& processor) { return processor.has_agprs(); };
    return choose_devices_for(Strings{program}, find_all_devices(given), find_devices("gfx90a").at(0), is_instinct);
  }

 private:
  test::GpuInputs inputs_;
  unsigned programs_ = 0;
};

TEST_F(DeviceChoiceTest, FitsTheProgramAndItsLibraries) {
  const struct {
    const char* why;
    Strings own, library;
    const char* chosen;
  } cases[] = {
      {"the usual device, if it fits", {"gfx908", "gfx90a"}, {}, "gfx90a:sramecc+:xnack-"},
      {"one that can execute", {"gfx1030", "gfx942"}, {}, "gfx942:sramecc+:xnack-"},
      {"a library narrows the features", {"gfx90a"}, {"gfx90a:xnack+"}, "gfx90a:sramecc+:xnack+"},
      {"all the code is in the library", {}, {"gfx1100"}, "gfx1100"},
      {"a member stands for a family", {"gfx10-3-generic"}, {"gfx1032"}, "gfx1032"},
  };
  for (const auto& c : cases) {
    const DeviceChoice choice = choose(link(c.own, c.library));
    EXPECT_EQ(to_string(choice.devices.at(0).arch), c.chosen) << c.why;
    EXPECT_THAT(choice.problems, ElementsAre()) << c.why;
  }
}

TEST_F(DeviceChoiceTest, SaysWhyADeviceHasNoImage) {
  const std::string program = link({"gfx1100"}, {"gfx90a"});
  const DeviceChoice picked = choose(program);
  EXPECT_EQ(picked.devices.at(0).name, "gfx1100") << "the program's own code comes first";
  EXPECT_THAT(picked.problems, ElementsAre(AllOf(HasSubstr("lib1 has no image"), HasSubstr("holds gfx90a"))));
  EXPECT_THAT(choose(program, {"mi250x", "mi250x"}).problems, ElementsAre(HasSubstr("lib1_user has no image")));
}

TEST_F(DeviceChoiceTest, AProgramWithoutGpuCodeGetsTheUsualDevice) {
  for (const char* program : {"sh", "no-such-program", "/"}) {
    const DeviceChoice choice = choose(program);
    EXPECT_EQ(choice.devices.at(0).name, "gfx90a");
    EXPECT_THAT(choice.problems, ElementsAre());
  }
}

}  // namespace
}  // namespace wavetank
