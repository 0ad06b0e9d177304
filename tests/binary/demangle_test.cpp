#include "binary/demangle.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

namespace wavetank {
namespace {

TEST(Demangle, LeavesAloneWhatIsNotCpp) {
  EXPECT_EQ(demangle("_ZN2ns4axpyIdEEvPT_i"), "void ns::axpy<double>(double*, int)");
  EXPECT_EQ(demangle("f"), "f");  // Alone, it is also the mangling of `float`.
  EXPECT_EQ(demangle("_Z9cut"), "_Z9cut");
}

TEST(Demangle, RefusesANameThatDoublesAtEachStep) {
  std::string symbol = "_Z1f1pIiiE";
  for (int i = 0; i < 36; ++i) symbol += fmt::format("S_IS{0}_S{0}_E", char(i < 10 ? '0' + i : 'A' + i - 10));
  EXPECT_EQ(demangle(symbol.substr(0, 20)), "f(p<int, int>, p<p<int, int>, p<int, int>>)");
  EXPECT_EQ(demangle(symbol), symbol);
}

TEST(Demangle, SurvivesDeepNesting) {
  EXPECT_EQ(demangle("_Z1f" + std::string(16000, 'P') + "i"), "f(int" + std::string(16000, '*') + ")");
  const std::string too_long = "_Z1f" + std::string(1000000, 'P') + "i";
  EXPECT_EQ(demangle(too_long), too_long);
  EXPECT_FALSE(short_name("f" + std::string(1000000, '<') + "()").empty());
}

TEST(ShortName, IsThePartThatTheUserWrote) {
  const auto kokkos = [](std::string_view body) {
    return fmt::format(
        "void Kokkos::Impl::hip_parallel_launch_local_memory<Kokkos::Impl::ParallelFor<{}, "
        "Kokkos::RangePolicy<Kokkos::HIP>, Kokkos::HIP>, 1024u, 1u>(Kokkos::Impl::ParallelFor<int>)",
        body);
  };
  const struct {
    std::string why, name, expected;
  } cases[] = {
      {"C", "saxpy", "saxpy"},
      {"not a C++ name at all", "a b <c", "a b <c"},
      {"no return type or parameters", "void ns::axpy<unsigned int, 4>(double*, int)", "ns::axpy<unsigned int, 4>"},
      {"an anonymous namespace", "void (anonymous namespace)::fill<long long>(int)", "fill<long long>"},
      {"types of several words", "void f<long, char const*, long double>(int)", "f<long, char const*, long double>"},
      {"an enumerator", "void f<(Mode)2, true>(int)", "f<2, true>"},
      {"a short name keeps its own lambda", "void apply<main::'lambda'(int)>(int)", "apply<main::'lambda'>"},
      {"a lambda's function", kokkos("Grid::step(double) const::'lambda'(int)"), "Grid::step"},
      {"a second lambda", kokkos("main::'lambda0'(int)"), "main::'lambda0'"},
      {"a lambda that the application's own wrapper passes on",
       kokkos("void for_all<void Solver<Gas>::flux<0>(Kokkos::View<double***>&)::'lambda'(int, int)>(char const*, int)"
              "::'lambda'(int const&)"),
       "Solver<Gas>::flux<0>"},
      {"a lambda in a call operator", kokkos("Step::operator()(int) const::'lambda'(int)"), "Step::operator()"},
      {"a functor", kokkos("app::Flux<double>"), "app::Flux<double>"},
      {"a functor's tag",
       "void Kokkos::Impl::hip_parallel_launch_constant_memory<Kokkos::Impl::ParallelFor<md::Pair, "
       "Kokkos::RangePolicy<Kokkos::HIP, unsigned long, md::Pair::Forces<1>>, Kokkos::HIP>>()",
       "md::Pair [Forces<1>]"},
      {"a functor inside Kokkos's reducer", kokkos("Kokkos::Impl::CombinedFunctorReducer<Norm, double, void>"), "Norm"},
      {"Kokkos's own functor", kokkos("Kokkos::Impl::ViewFill<Kokkos::View<double*>, 1, long>"),
       "Kokkos::Impl::ViewFill<Kokkos::View<double*>, 1, long>"},
      {"a library's kernel is not its comparison",
       "void rocprim::detail::block_merge_kernel<rocprim::default_config, int*, Less>(int*)",
       "rocprim::detail::block_merge_kernel<rocprim::default_config, int*, Less>"},
  };
  for (const auto& c : cases) EXPECT_EQ(short_name(c.name), c.expected) << c.why;
}

}  // namespace
}  // namespace wavetank
