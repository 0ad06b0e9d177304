// Debian's prebuilt rocSPARSE, against the same operations on dense matrices.
#include <rocsparse/rocsparse.h>

#include <cmath>

#include "base/error.h"
#include "harness.h"

namespace wavetank::test {
namespace {

constexpr int kSize = 600;
constexpr double kAlpha = 2, kBeta = -3;
constexpr rocsparse_operation kAsIs = rocsparse_operation_none;
constexpr rocsparse_index_base kFromZero = rocsparse_index_base_zero;

void ok(rocsparse_status status, int line = __builtin_LINE()) {
  if (status != rocsparse_status_success) throw Error("line {}: rocSPARSE status {}", line, static_cast<int>(status));
}

// Stored by columns, as rocSPARSE wants.
struct Dense {
  int columns;
  std::vector<double> values = std::vector<double>(size_t{kSize} * columns);

  double& operator()(int row, int column) { return values[column * kSize + row]; }
  double operator()(int row, int column) const { return values[column * kSize + row]; }
};

// Entries are small positive whole numbers, so that products are exact in any order and never cancel.
Dense random_dense(int columns, unsigned seed) {
  return {columns, tabulate(kSize * columns, [=](unsigned i) { return 1.0 + mix(i + (seed << 24)) % 9; })};
}

// Rows run from the diagonal alone to most of the matrix, because the library has kernels for each length. The diagonal
// dominates, so solving and factoring are stable.
Dense random_sparse(unsigned seed) {
  Dense matrix = random_dense(kSize, seed);
  for (int row = 0; row < kSize; ++row) {
    const unsigned per_thousand = row % 97 == 50 ? 700 : row % 10 == 0 ? 60 : row % 10 * 2 - 2;
    for (int column = 0; column < kSize; ++column)
      if (mix(mix(row + seed * kSize) + column) % 1000 >= per_thousand) matrix(row, column) = 0;
    matrix(row, row) = 10 * kSize;
  }
  return matrix;
}

Dense multiply_add(const Dense& a, const Dense& b, double beta, Dense c) {
  for (double& value : c.values) value = beta == 0 ? 0 : beta * value;
  for (int column = 0; column < b.columns; ++column)
    for (int k = 0; k < kSize; ++k)
      if (b(k, column) != 0)
        for (int row = 0; row < kSize; ++row) c(row, column) += kAlpha * a(row, k) * b(k, column);
  return c;
}

struct Csr {
  std::vector<int> starts{0}, rows, columns;
  std::vector<double> values;

  explicit Csr(const Dense& matrix, bool transposed = false) {
    for (int row = 0; row < kSize; ++row) {
      for (int column = 0; column < kSize; ++column) {
        const double value = transposed ? matrix(column, row) : matrix(row, column);
        if (value == 0) continue;
        rows.push_back(row);
        columns.push_back(column);
        values.push_back(value);
      }
      starts.push_back(values.size());
    }
  }
};

struct DeviceCsr {
  explicit DeviceCsr(const Csr& csr)
      : count(csr.values.size()), starts(csr.starts), columns(csr.columns), values(csr.values) {}
  explicit DeviceCsr(int entries) : count(entries), starts(kSize + 1), columns(entries), values(entries) {}

  void expect(const Csr& expected) const {
    expect_bits("row starts", starts.read(), expected.starts);
    expect_bits("columns", columns.read(), expected.columns);
    expect_bits("values", values.read(), expected.values);
  }

  int count;
  DeviceArray<int> starts, columns;
  DeviceArray<double> values;
};

void expect_near(const std::vector<double>& actual, const std::vector<double>& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i)
    ASSERT_NEAR(actual[i], expected[i], 1e-12 * std::abs(expected[i])) << "at " << i;
}

class RocSparse : public testing::Test {
 protected:
  RocSparse() {
    ok(rocsparse_create_handle(&handle));
    ok(rocsparse_create_mat_descr(&description));
    ok(rocsparse_create_mat_info(&info));
  }
  ~RocSparse() override {
    rocsparse_destroy_mat_info(info);
    rocsparse_destroy_mat_descr(description);
    rocsparse_destroy_handle(handle);
  }

  rocsparse_handle handle;
  rocsparse_mat_descr description;
  rocsparse_mat_info info;
  size_t scratch_size = 0;
  const Dense dense = random_sparse(1);
  const Csr csr{dense};
  const DeviceCsr a{csr};
};

TEST_F(RocSparse, Csrmv) {
  const Dense x = random_dense(1, 2), y = random_dense(1, 3);
  const DeviceArray<double> device_x(x.values);
  ok(rocsparse_dcsrmv_analysis(handle, kAsIs, kSize, kSize, a.count, description, a.values.data(), a.starts.data(),
                               a.columns.data(), info));
  for (const bool adaptive : {false, true}) {
    const DeviceArray<double> device_y(y.values);
    ok(rocsparse_dcsrmv(handle, kAsIs, kSize, kSize, a.count, &kAlpha, description, a.values.data(), a.starts.data(),
                        a.columns.data(), adaptive ? info : nullptr, device_x.data(), &kBeta, device_y.data()));
    expect_bits(adaptive ? "adaptive" : "by rows", device_y.read(), multiply_add(dense, x, kBeta, y).values);
  }
}

TEST_F(RocSparse, Csrmm) {
  for (const int columns : {3, 70}) {
    const Dense b = random_dense(columns, 2), c = random_dense(columns, 3);
    const DeviceArray<double> device_b(b.values), device_c(c.values);
    ok(rocsparse_dcsrmm(handle, kAsIs, kAsIs, kSize, columns, kSize, a.count, &kAlpha, description, a.values.data(),
                        a.starts.data(), a.columns.data(), device_b.data(), kSize, &kBeta, device_c.data(), kSize));
    expect_bits("product", device_c.read(), multiply_add(dense, b, kBeta, c).values);
  }
}

// Each row's wave spins until the rows that it depends on are solved.
TEST_F(RocSparse, Csrsv) {
  ok(rocsparse_set_mat_fill_mode(description, rocsparse_fill_mode_lower));
  ok(rocsparse_dcsrsv_buffer_size(handle, kAsIs, kSize, a.count, description, a.values.data(), a.starts.data(),
                                  a.columns.data(), info, &scratch_size));
  const DeviceArray<char> scratch(scratch_size);
  ok(rocsparse_dcsrsv_analysis(handle, kAsIs, kSize, a.count, description, a.values.data(), a.starts.data(),
                               a.columns.data(), info, rocsparse_analysis_policy_force, rocsparse_solve_policy_auto,
                               scratch.data()));

  const Dense solution = random_dense(1, 2);
  std::vector<double> right_side(kSize);
  for (int row = 0; row < kSize; ++row)
    for (int column = 0; column <= row; ++column) right_side[row] += dense(row, column) * solution(column, 0) / kAlpha;
  const DeviceArray<double> b(right_side), x(kSize);
  ok(rocsparse_dcsrsv_solve(handle, kAsIs, kSize, a.count, &kAlpha, description, a.values.data(), a.starts.data(),
                            a.columns.data(), info, b.data(), x.data(), rocsparse_solve_policy_auto, scratch.data()));
  expect_near(x.read(), solution.values);
}

TEST_F(RocSparse, Csrilu0) {
  ok(rocsparse_dcsrilu0_buffer_size(handle, kSize, a.count, description, a.values.data(), a.starts.data(),
                                    a.columns.data(), info, &scratch_size));
  const DeviceArray<char> scratch(scratch_size);
  ok(rocsparse_dcsrilu0_analysis(handle, kSize, a.count, description, a.values.data(), a.starts.data(),
                                 a.columns.data(), info, rocsparse_analysis_policy_force, rocsparse_solve_policy_auto,
                                 scratch.data()));
  ok(rocsparse_dcsrilu0(handle, kSize, a.count, description, a.values.data(), a.starts.data(), a.columns.data(), info,
                        rocsparse_solve_policy_auto, scratch.data()));

  // Gaussian elimination that drops whatever would fill in a zero.
  Dense factors = dense;
  for (int row = 0; row < kSize; ++row) {
    for (int k = 0; k < row; ++k) {
      if (dense(row, k) == 0) continue;
      factors(row, k) /= factors(k, k);
      for (int column = k + 1; column < kSize; ++column)
        if (dense(row, column) != 0) factors(row, column) -= factors(row, k) * factors(k, column);
    }
  }
  expect_near(a.values.read(), Csr(factors).values);
}

TEST_F(RocSparse, Csrgemm) {
  const Dense dense_b = random_sparse(2);
  const Csr expected(multiply_add(dense, dense_b, 0, Dense{kSize}));
  const DeviceCsr b{Csr(dense_b)}, c(expected.values.size());
  ok(rocsparse_dcsrgemm_buffer_size(handle, kAsIs, kAsIs, kSize, kSize, kSize, &kAlpha, description, a.count,
                                    a.starts.data(), a.columns.data(), description, b.count, b.starts.data(),
                                    b.columns.data(), nullptr, nullptr, 0, nullptr, nullptr, info, &scratch_size));
  const DeviceArray<char> scratch(scratch_size);
  int count = 0;
  ok(rocsparse_csrgemm_nnz(handle, kAsIs, kAsIs, kSize, kSize, kSize, description, a.count, a.starts.data(),
                           a.columns.data(), description, b.count, b.starts.data(), b.columns.data(), nullptr, 0,
                           nullptr, nullptr, description, c.starts.data(), &count, info, scratch.data()));
  ASSERT_EQ(count, c.count);
  ok(rocsparse_dcsrgemm(handle, kAsIs, kAsIs, kSize, kSize, kSize, &kAlpha, description, a.count, a.values.data(),
                        a.starts.data(), a.columns.data(), description, b.count, b.values.data(), b.starts.data(),
                        b.columns.data(), nullptr, nullptr, 0, nullptr, nullptr, nullptr, description, c.values.data(),
                        c.starts.data(), c.columns.data(), info, scratch.data()));
  c.expect(expected);
}

TEST_F(RocSparse, ConvertsToCoordinatesAndBack) {
  const DeviceArray<int> rows(a.count), starts(kSize + 1);
  ok(rocsparse_csr2coo(handle, a.starts.data(), a.count, kSize, rows.data(), kFromZero));
  expect_bits("rows", rows.read(), csr.rows);
  ok(rocsparse_coo2csr(handle, rows.data(), a.count, kSize, starts.data(), kFromZero));
  expect_bits("row starts", starts.read(), csr.starts);
}

TEST_F(RocSparse, ConvertsToColumns) {
  ok(rocsparse_csr2csc_buffer_size(handle, kSize, kSize, a.count, a.starts.data(), a.columns.data(),
                                   rocsparse_action_numeric, &scratch_size));
  const DeviceArray<char> scratch(scratch_size);
  const DeviceCsr transposed(a.count);
  ok(rocsparse_dcsr2csc(handle, kSize, kSize, a.count, a.values.data(), a.starts.data(), a.columns.data(),
                        transposed.values.data(), transposed.columns.data(), transposed.starts.data(),
                        rocsparse_action_numeric, kFromZero, scratch.data()));
  transposed.expect(Csr(dense, true));
}

TEST_F(RocSparse, ConvertsToDenseAndBack) {
  const DeviceArray<double> full(dense.values.size());
  ok(rocsparse_dcsr2dense(handle, kSize, kSize, description, a.values.data(), a.starts.data(), a.columns.data(),
                          full.data(), kSize));
  expect_bits("dense", full.read(), dense.values);

  const DeviceArray<int> per_row(kSize);
  int count = 0;
  ok(rocsparse_dnnz(handle, rocsparse_direction_row, kSize, kSize, description, full.data(), kSize, per_row.data(),
                    &count));
  ASSERT_EQ(count, a.count);
  const DeviceCsr back(count);
  ok(rocsparse_ddense2csr(handle, kSize, kSize, description, full.data(), kSize, per_row.data(), back.values.data(),
                          back.starts.data(), back.columns.data()));
  back.expect(csr);
}

}  // namespace
}  // namespace wavetank::test
