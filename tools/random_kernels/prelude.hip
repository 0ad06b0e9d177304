// Included ahead of the random kernels, both as HIP for a GPU and as C++ for the host. Each function has a defined
// result for all arguments, and none lets the sign or payload of a NaN, or a signalling one, reach a result.
#include "kernel_interface.h"

using namespace wavetank::random_kernels;

#ifdef __AMDGCN__
#define DEVICE __attribute__((device))
#else
#define DEVICE
#endif
#define INLINE static inline DEVICE __attribute__((always_inline))
#define FUNCTION static DEVICE __attribute__((noinline))

#define TYPE(name, type)                                     \
  using name = type;                                         \
  using name##x2 = type __attribute__((ext_vector_type(2))); \
  using name##x4 = type __attribute__((ext_vector_type(4))); \
  using name##x8 = type __attribute__((ext_vector_type(8)))
TYPE(i8, signed char);
TYPE(i16, short);
TYPE(i32, int);
TYPE(i64, long);
TYPE(u8, unsigned char);
TYPE(u16, unsigned short);
TYPE(u32, unsigned);
TYPE(u64, unsigned long);
TYPE(f16, _Float16);
TYPE(bf16, __bf16);
TYPE(f32, float);
TYPE(f64, double);

template <typename T>
struct Parts {
  using Element = T;
  template <typename Other>
  using With = Other;
};
template <typename E, int kCount>
struct Parts<E __attribute__((ext_vector_type(kCount)))> {
  using Element = E;
  template <typename Other>
  using With = Other __attribute__((ext_vector_type(kCount)));
};

template <typename T>
using Element = Parts<T>::Element;
template <typename T>
constexpr u32 kLanes = sizeof(T) / sizeof(Element<T>);
template <typename T>
constexpr u64 kInfinity = __is_same(Element<T>, f16)    ? 0x7c00
                          : __is_same(Element<T>, bf16) ? 0x7f80
                          : __is_same(Element<T>, f32)  ? 0x7f800000
                          : __is_same(Element<T>, f64)  ? 0x7ffUL << 52
                                                        : 0;
template <typename T>
constexpr bool kIsFloat = kInfinity<T> != 0;
template <typename T>
constexpr u64 kQuietNan = kInfinity<T> | kInfinity<T> >> 1;

// Numbers.

template <typename To, typename From>
INLINE To convert(From x) {
  constexpr bool kHasBf16 = __is_same(Element<To>, bf16) || __is_same(Element<From>, bf16);
  constexpr bool kHasF32 = __is_same(Element<To>, f32) || __is_same(Element<From>, f32);
#ifdef __AMDGCN__
  // clang would join a product with its narrowing in v_fma_mixlo_f16, which rounds once where the host rounds twice.
  if constexpr (__is_same(Element<To>, f16) && __is_same(Element<From>, f32)) asm("" : "+v"(x));
#endif
  if constexpr (kHasBf16 && !kHasF32) {
    // Compilers differ in whether they round once or twice on the way.
    return convert<To>(convert<typename Parts<From>::template With<f32>>(x));
  } else if constexpr (kIsFloat<From> && !kIsFloat<To>) {
    constexpr f64 kHalfRange = f64(1UL << (sizeof(Element<To>) * 8 - 1));
    constexpr bool kSigned = __is_signed(Element<To>);
    constexpr Element<From> kAbove = kSigned ? kHalfRange : 2 * kHalfRange, kBelow = kSigned ? -kHalfRange : -1;
    const From in_range = ((x > kBelow) & (x < kAbove)) ? x : From(0);
    if constexpr (kLanes<To> == 1) {
      return To(in_range);
    } else {
      return __builtin_convertvector(in_range, To);
    }
  } else if constexpr (kLanes<To> == 1) {
    return To(x);
  } else {
    return __builtin_convertvector(x, To);
  }
}

template <typename U, typename F>
INLINE U bits_of(F x) {
  return x == x ? __builtin_bit_cast(U, x) : U(Element<U>(kQuietNan<F>));
}

template <typename F, typename U>
INLINE F from_bits(U bits) {
  const F x = __builtin_bit_cast(F, bits);
  return x == x ? x : __builtin_bit_cast(F, U(Element<U>(kQuietNan<F>)));
}

template <typename T>
INLINE T divisor(T x) {
  return x == 0 || (__is_signed(T) && x == T(-1)) ? T(7) : x;
}

template <typename T>
INLINE T high_product(T a, T b) {
  if constexpr (sizeof(T) == 8) return T((__int128(a) * __int128(b)) >> 64);
  return T((i64(a) * i64(b)) >> (sizeof(T) * 8 % 64));
}

// With no choice of zero left open: min(0, -0) may be either.
template <typename T>
INLINE T settled(T x) {
  return kIsFloat<T> ? T(x + T(0)) : x;
}

template <typename T>
INLINE T fused(T a, T b, T c) {
#ifndef __AMDGCN__
  // Through f32, as a host with no f16 may do it, the result is rounded twice.
  using Wide = Parts<T>::template With<f64>;
  if constexpr (sizeof(Element<T>) == 2) return convert<T>(fused(convert<Wide>(a), convert<Wide>(b), convert<Wide>(c)));
#endif
  return __builtin_elementwise_fma(a, b, c);
}

INLINE f16 scaled(f16 x, i32 by) { return __builtin_ldexpf16(x, by); }
INLINE f32 scaled(f32 x, i32 by) { return __builtin_ldexpf(x, by); }
INLINE f64 scaled(f64 x, i32 by) { return __builtin_ldexp(x, by); }

template <typename T>
INLINE T fraction_plus_exponent(T x) {
  i32 exponent = 0;
  const T fraction = sizeof(T) == 8 ? __builtin_frexp(x, &exponent) : __builtin_frexpf(x, &exponent);
  return __builtin_isfinite(x) ? T(fraction + T(exponent)) : x;
}

template <typename T>
INLINE T with_carry(T a, T b, T c) {
  T sum;
  const bool carry = __builtin_add_overflow(a, b, &sum);
  return sum ^ T(c + carry);
}

template <typename T>
INLINE T with_borrow(T a, T b, T c) {
  T difference;
  const bool borrow = __builtin_sub_overflow(a, b, &difference);
  return difference ^ T(c - borrow);
}

template <typename T>
INLINE T product_or(T a, T b, T if_too_large) {
  T product;
  return __builtin_mul_overflow(a, b, &product) ? if_too_large : product;
}

template <typename Part>
INLINE u32 dot(u32 a, u32 b, u32 sum) {
  constexpr u32 kBits = sizeof(Part) * 8;
#pragma unroll
  for (u32 at = 0; at < 32; at += kBits) sum += Part(a >> at) * Part(b >> at);
  return sum;
}

#define min(a, b) __builtin_elementwise_min(a, b)
#define max(a, b) __builtin_elementwise_max(a, b)
#define fmin(a, b) __builtin_elementwise_minnum(a, b)
#define fmax(a, b) __builtin_elementwise_maxnum(a, b)

// Memory.

template <typename T>
INLINE const T* input(const char* in, u32 index) {
  constexpr u32 kWidth = __builtin_ctz(sizeof(Element<T>));
  constexpr u32 kRow = !kIsFloat<T> ? kWidth : __is_same(Element<T>, f16) ? 4 : 4 + kWidth;
  // Half of the row is left for neighbours.
  return reinterpret_cast<const T*>(in + kRow * kInputRowBytes) + index % (kInputRowBytes / 2 / sizeof(T));
}

template <typename T>
INLINE T unaligned(const char* in, u32 offset) {
  T value;
  __builtin_memcpy(&value, in + offset % kInputRowBytes, sizeof value);
  return value;
}

#define ATOMIC(operation, where, value, order) __atomic_##operation(where, value, __ATOMIC_##order)

template <typename T>
INLINE T compare_and_swap(T* where, T expected, T value) {
  __atomic_compare_exchange_n(where, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
}

#define PARAMETERS const char *__restrict in, char *__restrict out, u32 a0, u16 a1, u64 a2, f32 a3, i8 a4
#define SLOT(T, slot) slot_of<T>(out, slot)
#define RECORD(slot, T, ...) SLOT(T, slot)[id] = (__VA_ARGS__)
#define START                                                                 \
  constexpr u32 kItems = kShape.block[0] * kShape.block[1] * kShape.block[2]; \
  const u32 item = item_in(kShape), group = group_in(kShape), id = group * kItems + item

#ifdef __AMDGCN__

#define KERNEL(name, ...)                                                                                              \
  extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, kMostItems) __VA_OPT__(, ) __VA_ARGS__)) void name( \
      PARAMETERS)
#define SHARED __attribute__((shared))

INLINE u32 item_in(Shape shape) {
  u32 row = shape.block[1] == 1 ? 0 : __builtin_amdgcn_workitem_id_y();
  if (shape.block[2] != 1) row += __builtin_amdgcn_workitem_id_z() * __builtin_amdgcn_workgroup_size_y();
  return __builtin_amdgcn_workitem_id_x() + row * shape.block[0];
}

INLINE u32 group_in(Shape shape) {
  const u32 row = (shape.grid[1] == 1 ? 0 : __builtin_amdgcn_workgroup_id_y()) +
                  (shape.grid[2] == 1 ? 0 : __builtin_amdgcn_workgroup_id_z() * shape.grid[1]);
  return __builtin_amdgcn_workgroup_id_x() + row * shape.grid[0];
}

template <typename T>
INLINE T* slot_of(char* out, u32 slot) {
  return reinterpret_cast<T*>(out + slot * kSlotBytes);
}

INLINE void barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

INLINE void converge() {}

// Drives the values that are live into scratch, AGPRs, or the registers above 255.
#define TEN(tens)                                                                                          \
  "v" #tens "0", "v" #tens "1", "v" #tens "2", "v" #tens "3", "v" #tens "4", "v" #tens "5", "v" #tens "6", \
      "v" #tens "7", "v" #tens "8", "v" #tens "9"
INLINE void crowd_registers() {
  asm volatile("" ::
                   : TEN(1), TEN(2), TEN(3), TEN(4), TEN(5), TEN(6), TEN(7), TEN(8), TEN(9), TEN(10), TEN(11), TEN(12),
                     TEN(13), TEN(14), TEN(15), TEN(16), TEN(17), TEN(18), TEN(19), TEN(20), TEN(21), TEN(22), TEN(23),
                     TEN(24));
}

INLINE u32 buffer_load(const char* in, u32 offset) {
#if defined(__gfx1250__)
  constexpr u32 kRawDwords = 0;
#elif defined(__GFX11__) || defined(__GFX12__)
  constexpr u32 kRawDwords = 0x31004000;
#elif defined(__GFX10__)
  constexpr u32 kRawDwords = 0x31014000;
#else
  constexpr u32 kRawDwords = 0x20000;
#endif
  const auto buffer = __builtin_amdgcn_make_buffer_rsrc(const_cast<char*>(in), 0, kInputRowBytes, kRawDwords);
  return __builtin_amdgcn_raw_buffer_load_b32(buffer, offset % (2 * kInputRowBytes) & ~3, 0, 0);
}

INLINE u32 count_up(u32* where, u32 most) { return __builtin_amdgcn_atomic_inc32(where, most, __ATOMIC_RELAXED, ""); }
INLINE u64 count_down(u64* where, u64 most) { return __builtin_amdgcn_atomic_dec64(where, most, __ATOMIC_RELAXED, ""); }

INLINE u32 wave_size() { return __builtin_amdgcn_wavefrontsize(); }
INLINE u32 lane() { return __builtin_amdgcn_mbcnt_hi(~0U, __builtin_amdgcn_mbcnt_lo(~0U, 0)); }
INLINE u64 ballot(bool vote) { return __builtin_amdgcn_ballot_w64(vote); }
INLINE u32 votes_below(bool vote) {
  const u64 votes = ballot(vote);
  return __builtin_amdgcn_mbcnt_hi(votes >> 32, __builtin_amdgcn_mbcnt_lo(votes, 0));
}
INLINE u32 first_lane(u32 x) { return __builtin_amdgcn_readfirstlane(x); }
INLINE u32 read_lane(u32 x, u32 from) { return __builtin_amdgcn_readlane(x, from % wave_size()); }
// From gfx10 the permutes stay within 32 lanes.
INLINE u32 pull(u32 x, u32 from) { return __builtin_amdgcn_ds_bpermute(((lane() & 32) | (from & 31)) * 4, x); }
INLINE u32 push(u32 x, u32 by) { return __builtin_amdgcn_ds_permute(((lane() & 32) | ((lane() + by) & 31)) * 4, x); }

template <u32 kAnd, u32 kOr, u32 kXor>
INLINE u32 swizzle(u32 x) {
  return __builtin_amdgcn_ds_swizzle(x, kAnd | kOr << 5 | kXor << 10);
}

template <u32 kControl, u32 kRows, u32 kBanks, bool kZeroOutside>
INLINE u32 dpp(u32 old, u32 x) {
  return __builtin_amdgcn_update_dpp(old, x, kControl, kRows, kBanks, kZeroOutside);
}

INLINE u32 wave_sum(u32 x) { return __builtin_amdgcn_wave_reduce_add_u32(x, 0); }
INLINE u32 wave_max(u32 x) { return __builtin_amdgcn_wave_reduce_max_u32(x, 0); }

#else

extern "C" {
HostGpu host_gpu;

// The host's compiler calls this, and libgcc has it only from version 13.
__attribute__((visibility("hidden"))) bf16 __truncsfbf2(f32 x) {
  const u32 bits = bits_of<u32>(x);
  return __builtin_bit_cast(bf16, u16((bits + 0x7fff + (bits >> 16 & 1)) >> 16));
}
}

#define KERNEL(name, ...)                       \
  extern "C" const Shape name##_shape = kShape; \
  extern "C" void name(PARAMETERS)
#define SHARED static
#define AT u32 line = __builtin_LINE()

INLINE u32 item_in(Shape) { return host_gpu.item; }
INLINE u32 group_in(Shape) { return host_gpu.group; }

template <typename T>
INLINE T* slot_of(char* out, u32 slot) {
  host_gpu.slots[slot] = {sizeof(T), sizeof(Element<T>), kInfinity<T>};
  return reinterpret_cast<T*>(out + slot * kSlotBytes);
}

INLINE void barrier(AT) { host_gpu.barrier(line); }
INLINE void converge(AT) { host_gpu.meet(line, 0); }
INLINE void crowd_registers() {}

INLINE u32 buffer_load(const char* in, u32 offset) {
  offset = offset % (2 * kInputRowBytes) & ~3;
  return offset < kInputRowBytes ? unaligned<u32>(in, offset) : 0;
}

INLINE u32 count_up(u32* where, u32 most) {
  return ATOMIC(exchange_n, where, *where >= most ? 0 : *where + 1, RELAXED);
}
INLINE u64 count_down(u64* where, u64 most) {
  return ATOMIC(exchange_n, where, *where == 0 || *where > most ? most : *where - 1, RELAXED);
}

INLINE u32 wave_size() { return host_gpu.wave_size; }
INLINE u32 lane() { return host_gpu.item % wave_size(); }

// Folds the values of the active lanes, lowest first.
template <typename Step>
static u64 fold_wave(u32 line, u32 x, Step step) {
  const Meeting& met = host_gpu.meet(line, x);
  u64 result = 0;
  for (u64 left = met.active; left != 0; left &= left - 1) {
    result = step(result, met.values[__builtin_ctzl(left)], __builtin_ctzl(left));
  }
  return result;
}

static u64 ballot(bool vote, AT) {
  return fold_wave(line, vote, [](u64 votes, u64 value, u32 from) { return votes | value << from; });
}
static u32 votes_below(bool vote, AT) { return __builtin_popcountl(ballot(vote, line) & ((1UL << lane()) - 1)); }
static u32 wave_sum(u32 x, AT) {
  return fold_wave(line, x, [](u64 sum, u64 value, u32) { return sum + value; });
}
static u32 wave_max(u32 x, AT) {
  return fold_wave(line, x, [](u64 most, u64 value, u32) { return max(most, value); });
}
static u32 first_lane(u32 x, AT) {
  const Meeting& met = host_gpu.meet(line, x);
  return met.values[__builtin_ctzl(met.active)];
}
static u32 read_lane(u32 x, u32 from, AT) { return host_gpu.meet(line, x).values[from % wave_size()]; }
static u32 pull(u32 x, u32 from, AT) { return read_lane(x, (lane() & 32) | (from & 31), line); }
static u32 push(u32 x, u32 by, AT) { return pull(x, lane() - by, line); }

template <u32 kAnd, u32 kOr, u32 kXor>
static u32 swizzle(u32 x, AT) {
  return pull(x, ((lane() & kAnd) | kOr) ^ kXor, line);
}

// Where each lane's value comes from in the forms of DPP that all generations have, or -1 for outside its row.
INLINE i32 dpp_source(u32 control, u32 lane) {
  const i32 row = lane & ~15, at = lane & 15, by = control & 15;
  if (control < 0x100) return (lane & ~3) | (control >> (lane & 3) * 2 & 3);
  if (control < 0x110) return at + by < 16 ? lane + by : -1;
  if (control < 0x120) return at - by >= 0 ? lane - by : -1;
  if (control < 0x130) return row | ((at - by) & 15);
  return lane ^ (control == 0x140 ? 15 : 7);
}

template <u32 kControl, u32 kRows, u32 kBanks, bool kZeroOutside>
static u32 dpp(u32 old, u32 x, AT) {
  const Meeting& met = host_gpu.meet(line, x);
  const i32 from = dpp_source(kControl, lane());
  if ((kRows >> lane() / 16 & 1) == 0 || (kBanks >> lane() / 4 % 4 & 1) == 0) return old;
  return from >= 0 ? met.values[from] : kZeroOutside ? 0 : old;
}

#endif

// What gfx10 added. Elsewhere, and on the host, a permute gives the same.
#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
#define dpp8(x, selects) __builtin_amdgcn_mov_dpp8(x, selects)
#define row_share(x, from) dpp<0x150 + from, 15, 15, true>(0, x)
#define row_xmask(x, mask) dpp<0x160 + mask, 15, 15, true>(0, x)
#define permlane16(x, selects) __builtin_amdgcn_permlane16(0, x, u32(selects), u32(u64(selects) >> 32), false, false)
#define permlanex16(x, selects) __builtin_amdgcn_permlanex16(0, x, u32(selects), u32(u64(selects) >> 32), false, false)
#else
#define dpp8(x, selects) pull(x, (lane() & ~7) | (selects >> lane() % 8 * 3 & 7))
#define row_share(x, from) pull(x, (lane() & ~15) | from)
#define row_xmask(x, mask) pull(x, lane() ^ mask)
#define permlane16(x, selects) pull(x, (lane() & ~15) | (u64(selects) >> lane() % 16 * 4 & 15))
#define permlanex16(x, selects) pull(x, (~lane() & 16) | (u64(selects) >> lane() % 16 * 4 & 15))
#endif
