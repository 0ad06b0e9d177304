#include "binary/images.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <zlib.h>
#include <zstd.h>

#include <cstring>
#include <random>

#include "binary/bundle.h"
#include "binary/metadata.h"
#include "support/bytes.h"
#include "support/gpu_inputs.h"

namespace wavetank {
namespace {

using Strings = std::vector<std::string>;
using test::bytes_of;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

struct Found {
  Strings images;  // "<fat binary> <container> <target> <kernels, or the payload>"
  Strings locations, problems;
};

Found find(const Strings& paths) {
  Found found;
  const auto describe = [&](const Image& image) {
    std::string text = fmt::format("{} {} {}", image.fat_binary, to_string(image.container), image.target);
    if (image.code_object) {
      read_metadata(*image.code_object);
      for (const KernelCode& kernel : image.code_object->kernels()) text += fmt::format(" {}", kernel.name);
    } else {
      text += fmt::format(" {}", to_string(image.payload));
    }
    found.images.push_back(text);
    found.locations.push_back(image.location());
  };
  read_images(paths, {describe, [&](const std::string& message) { found.problems.push_back(message); }});
  return found;
}

template <typename T>
std::string patched(std::string bytes, size_t at, T value) {
  return bytes.replace(at, sizeof value, bytes_of(value));
}

class ImagesTest : public testing::Test {
 protected:
  std::string unit(std::string_view kernel, const Strings& flags = {}) {
    return inputs.hip_object(fmt::format("extern \"C\" __global__ void {}() {{}}", kernel),
                             {"gfx1100", "gfx90a:xnack-"}, flags);
  }
  std::string bundle(std::string_view kernel) { return test::read_file(unit(kernel, {"--offload-device-only"})); }
  std::string compressed(std::string_view kernel) {
    return test::read_file(unit(kernel, {"--offload-device-only", "--offload-compress"}));
  }
  Found find_in(std::string_view bytes) { return find({inputs.write("input.hsaco", bytes)}); }

  static auto both_units(const std::string& container) {
    return ElementsAre("0 " + container + " gfx1100 a", "0 " + container + " gfx90a:xnack- a",
                       "1 " + container + " gfx1100 b", "1 " + container + " gfx90a:xnack- b");
  }

  test::GpuInputs inputs;
};

TEST_F(ImagesTest, ALibraryHoldsABundleForEachUnit) {
  for (const bool compress : {false, true}) {
    const Strings flags{compress ? "--offload-compress" : "--no-offload-compress"};
    const Found found = find({inputs.shared_library("lib.so", {unit("a", flags), unit("b", flags)})});
    EXPECT_THAT(found.images, both_units(compress ? "compressed-bundle" : "bundle"));
    EXPECT_THAT(found.problems, IsEmpty());
  }
}

// Clang 22 writes zstd only, and cannot write version 1, so the headers are put together here around its output.
TEST_F(ImagesTest, ReadsEveryVersionAndMethodOfCompression) {
  constexpr size_t kHashAt = 24, kStreamAt = 32;
  std::vector<std::pair<std::string, std::string>> units;
  for (const char* kernel : {"a", "b"}) {
    const std::string packed = compressed(kernel);
    const std::string stream = packed.substr(kStreamAt);
    std::string plain(ZSTD_getFrameContentSize(stream.data(), stream.size()), '\0');
    ZSTD_decompress(plain.data(), plain.size(), stream.data(), stream.size());
    units.emplace_back(packed, plain);
  }
  const auto deflate = [](const std::string& plain) {
    std::string stream(compressBound(plain.size()), '\0');
    uLongf size = stream.size();
    compress(reinterpret_cast<u8*>(stream.data()), &size, reinterpret_cast<const u8*>(plain.data()), plain.size());
    return stream.substr(0, size);
  };

  for (const u16 version : {1, 2, 3}) {
    for (const u16 method : {0, 1}) {
      std::string file;
      for (const auto& [packed, plain] : units) {
        const std::string stream = method == 1 ? packed.substr(kStreamAt) : deflate(plain);
        file += "CCOB" + bytes_of(version) + bytes_of(method);
        if (version == 2) file += bytes_of<u32>(24 + stream.size());
        if (version == 3) file += bytes_of<u64>(32 + stream.size());
        file += version == 3 ? bytes_of<u64>(plain.size()) : bytes_of<u32>(plain.size());
        file += packed.substr(kHashAt, 8) + stream + std::string(13, '\0');
      }
      const Found found = find_in(file);
      EXPECT_THAT(found.images, both_units("compressed-bundle")) << "version " << version << ", method " << method;
      EXPECT_THAT(found.problems, IsEmpty());
    }
  }
}

TEST_F(ImagesTest, ReadsTheMembersOfStaticArchives) {
  const Strings members{unit("a"), inputs.write("notes.txt", "odd"), unit("b")};
  for (const std::string kind : {"--format=gnu", "--format=bsd", "--thin"}) {
    const std::string archive = inputs / ("lib" + kind + ".a");
    test::run_tool({"llvm-ar-22", kind, "rc", archive, members[0], members[1], members[2]});
    const Found found = find({archive});
    EXPECT_THAT(found.images, both_units("bundle")) << kind;
    EXPECT_THAT(found.locations.at(0), AllOf(StartsWith(archive + "("), testing::EndsWith("input1.hip.out)")));
    EXPECT_THAT(found.problems, IsEmpty());
  }
}

TEST_F(ImagesTest, ListsTheBitcodeOfRelocatableDeviceCode) {
  EXPECT_THAT(find({unit("a", {"-fgpu-rdc", "--no-offload-new-driver"})}).images,
              ElementsAre("0 bundle-section gfx1100 bitcode", "0 bundle-section gfx90a:xnack- bitcode"));
  EXPECT_THAT(find({unit("a", {"-fgpu-rdc", "--offload-new-driver"})}).images,
              ElementsAre("0 offload-binary gfx1100 bitcode", "0 offload-binary gfx90a:xnack- bitcode"));
}

TEST_F(ImagesTest, AnOffloadBinarysPayloadOutranksItsLabel) {
  const std::string code = inputs.opencl("kernel void a(void) {}", "gfx942");
  const std::string spirv = inputs.write("k.spv", bytes_of<u32>(0x07230203) + bytes_of<u32>(0x10000));
  test::run_tool({"llvm-offload-binary-22", "-o", inputs / "packed",
                  "--image=file=" + code + ",triple=nvptx64-nvidia-cuda,arch=sm_80,kind=openmp",
                  "--image=file=" + spirv + ",triple=spirv64-unknown-unknown,kind=sycl"});
  EXPECT_THAT(find({inputs / "packed"}).images,
              ElementsAre("0 offload-binary gfx942 a", "0 offload-binary spirv64-unknown-unknown spir-v"));
}

TEST_F(ImagesTest, FindsCodeObjectsAmongAProgramsData) {
  const std::string good = inputs.opencl("kernel void a(void) {}", "gfx906"), bytes = test::read_file(good);
  const std::string bad = inputs.write("bad", patched(bytes, bytes.find(".vgpr_count") + 11, u8{0xff}));
  // First comes the magic number alone.
  const std::string source = fmt::format(
      ".section .rodata\n.byte 1\n.incbin \"{1}\", 0, 8\n.zero 64\n.incbin \"{0}\"\n.incbin \"{1}\"\n.byte 2", bad,
      good);
  test::run_tool({"clang-22", "-c", inputs.write("host.s", source), "-o", inputs / "host.o"});
  const Found found = find({inputs / "host.o"});
  EXPECT_THAT(found.images, ElementsAre("1 embedded gfx906 a"));
  EXPECT_THAT(found.problems, ElementsAre(HasSubstr(".vgpr_count")));
}

TEST_F(ImagesTest, AFolderGivesEachFileOnceAndPassesOverOtherKinds) {
  const std::string library = inputs.write("tree/deep/lib.so.1", bundle("a"));
  inputs.write("tree/README", "text");
  inputs.write("tree/empty", "");
  std::filesystem::create_symlink(library, inputs / "tree/a.so");
  std::filesystem::create_symlink("absent", inputs / "tree/dangling");
  std::filesystem::create_directory_symlink(inputs / "tree", inputs / "tree/loop");
  const Found found = find({inputs / "tree"});
  EXPECT_THAT(found.locations, ElementsAre(library, library));
  EXPECT_THAT(found.problems, IsEmpty());
}

TEST_F(ImagesTest, ABadImageDoesNotHideTheGoodOnes) {
  std::string first = bundle("a");
  const size_t image_at = first.find(ELFMAG);
  first[image_at + 1] = 'X';
  std::string second = compressed("b");
  second[second.size() / 2] ^= 1;
  const Found found = find_in(first + second + compressed("c"));
  EXPECT_THAT(found.images, ElementsAre("0 bundle gfx90a:xnack- a", "2 compressed-bundle gfx1100 c",
                                        "2 compressed-bundle gfx90a:xnack- c"));
  EXPECT_THAT(
      found.problems,
      ElementsAre(HasSubstr(fmt::format("input.hsaco: gfx1100 image: at offset {:#x}: expected an ELF file", image_at)),
                  HasSubstr("input.hsaco: at offset")));
}

TEST_F(ImagesTest, BadInputIsNamedWithTheOffsetAndWhatWasExpected) {
  const std::string plain = bundle("a"), packed = compressed("a"), host = test::read_file(unit("a"));
  const struct {
    std::string why, bytes, message;
  } cases[] = {
      {"foreign", "GIF89a",
       "0x0: expected a 64-bit ELF file, a static archive or an offload bundle, but found \"GIF89a\""},
      {"empty", "", "but found an empty file"},
      {"not fetched", "version https://git-lfs.github.com/spec/v1", "but found a Git LFS pointer"},
      {"a cut object", host.substr(0, host.size() - 1), "expected the section headers"},
      {"a cut bundle", plain.substr(0, plain.size() - 100), "expected an image"},
      {"a cut compressed bundle", packed.substr(0, 100), "0x0: expected a compressed bundle"},
      {"a cut archive", "!<arch>\nname", "expected an archive member"},
      {"an absurd count", patched(plain, 24, u64{1} << 60), "0x18: expected a number of entries that fits"},
      {"an absurd size", patched(packed, 16, u64{1} << 50), "0x10: expected a decompressed size of at most"},
      {"a size that the stream denies", patched(packed, 16, u64{1} << 24), "0x10: expected a decompressed size"},
      {"a later version", patched(packed, 4, u16{4}), "0x4: expected bundle version 1 to 3, not 4"},
      {"another method", patched(packed, 6, u16{2}), "0x6: expected compression method"},
      {"a wrong hash", patched(packed, 24, u64{0}), "0x18: expected a hash that matches"},
  };
  for (const auto& c : cases)
    EXPECT_THAT(find_in(c.bytes).problems, ElementsAre(AllOf(HasSubstr("input.hsaco: "), HasSubstr(c.message))))
        << c.why;
  EXPECT_THAT(find({inputs / "absent"}).problems, ElementsAre(HasSubstr("absent: No such file or directory")));
}

TEST_F(ImagesTest, NoCutGoesUnnoticedAndNoChangedByteIsFatal) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  for (const std::string& good : {bundle("a"), compressed("a"), test::read_file(unit("a"))}) {
    // The last byte of a plain bundle may be padding.
    for (size_t size = 0; size + 1 < good.size(); size += 1 + size / 16)
      EXPECT_THAT(find_in(good.substr(0, size)).problems, testing::Not(IsEmpty())) << size;
    for (int round = 0; round < 300; ++round) {
      std::string bad = good;
      for (int i = 0; i < 20; ++i) bad[random() % bad.size()] = char(random());
      for (const std::string& problem : find_in(bad).problems) EXPECT_THAT(problem, HasSubstr("at offset"));
    }
  }
}

TEST(EntryTarget, ReadsIdsOfEveryAge) {
  const struct {
    std::string_view id, target;
  } cases[] = {
      {"hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-", "gfx90a:xnack-"},
      {"hip-amdgcn-amd-amdhsa-gfx906", "gfx906"},
      {"hcc-amdgcn--amdhsa-gfx803", "gfx803"},
      {"hip-amdgcn-amd-amdhsa-unknown-gfx9-4-generic", "gfx9-4-generic"},
      {"hip-spirv64-amd-amdhsa--amdgcnspirv", "amdgcnspirv"},
      {"sycl-spir64-unknown-unknown", "spir64-unknown-unknown"},
  };
  for (const auto& c : cases) EXPECT_EQ(entry_target(c.id), c.target);
}

}  // namespace
}  // namespace wavetank
