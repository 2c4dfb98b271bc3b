// The two kernels that the runtime brings itself, for what cuBLAS and cuSOLVER leave out. The text is PTX in which `?`
// stands for the bits of a real number, and `#` for its bytes. Each kernel takes 64-bit words, and strides in bytes.
#pragma once

#include <cstdint>

namespace matfuse::runtime::cuda {

/// What `pair` does with element (i, j) of its two matrices.
enum class Pairing : std::uint8_t {
  Copy,
  Upper,    ///< Copies, with zeros where i > j.
  Mirror,   ///< Copies where i >= j, and only the real part where i == j; unless the verdict has reached the ticket.
  Compare,  ///< Raises the verdict to the ticket if they differ.
};

inline constexpr const char* kPtxHeader = ".version 7.0\n.target sm_75\n.address_size 64\n";

// Every thread compares element 0 before its own, so that most matrices that differ cost one atomic operation.
inline constexpr const char* kPairKernel = R"(
.visible .entry pair?(.param .u64 pairing, .param .u64 rows, .param .u64 size, .param .u64 verdict, .param .u64 ticket,
  .param .u64 to, .param .u64 to_down, .param .u64 to_across, .param .u64 to_is_complex,
  .param .u64 from, .param .u64 from_down, .param .u64 from_across, .param .u64 from_is_complex, .param .u64 conjugates) {
 .reg .u32 %a, %b;
 .reg .u64 %pairing, %rows, %size, %verdict, %ticket, %first, %at, %next, %step, %i, %j, %to, %from, %x;
 .reg .f? %re, %im, %other_re, %other_im;
 .reg .pred %p, %mirrors, %compares, %to_is_complex;
 ld.param.u64 %pairing, [pairing]; ld.param.u64 %rows, [rows]; ld.param.u64 %size, [size];
 ld.param.u64 %verdict, [verdict]; ld.param.u64 %ticket, [ticket];
 ld.param.u64 %x, [to_is_complex]; setp.ne.u64 %to_is_complex, %x, 0;
 setp.eq.u64 %mirrors, %pairing, 2; setp.eq.u64 %compares, %pairing, 3;
 mov.u64 %x, 0; @%mirrors ld.global.u64 %x, [%verdict]; setp.ge.u64 %p, %x, %ticket; @%p ret;
 mov.u32 %a, %ntid.x; mov.u32 %b, %nctaid.x; mul.wide.u32 %step, %a, %b;
 mov.u32 %b, %ctaid.x; mul.wide.u32 %first, %a, %b; mov.u32 %a, %tid.x; cvt.u64.u32 %x, %a; add.u64 %first, %first, %x;
 mov.u64 %next, %first; mov.u64 %at, 0; @%compares bra element;
advance:
 mov.u64 %at, %next; add.u64 %next, %next, %step; setp.ge.u64 %p, %at, %size; @%p ret;
element:
 div.u64 %j, %at, %rows; mul.lo.u64 %i, %j, %rows; sub.u64 %i, %at, %i;
 setp.lt.and.u64 %p, %i, %j, %mirrors; @%p bra advance;
 ld.param.u64 %to, [to]; ld.param.u64 %x, [to_down]; mad.lo.u64 %to, %i, %x, %to;
 ld.param.u64 %x, [to_across]; mad.lo.u64 %to, %j, %x, %to;
 ld.param.u64 %from, [from]; ld.param.u64 %x, [from_down]; mad.lo.u64 %from, %i, %x, %from;
 ld.param.u64 %x, [from_across]; mad.lo.u64 %from, %j, %x, %from;
 mov.b? %re, 0; mov.b? %im, 0;
 setp.eq.u64 %p, %pairing, 1; setp.gt.and.u64 %p, %i, %j, %p; @%p bra store;
 ld.global.f? %re, [%from];
 setp.eq.and.u64 %p, %i, %j, %mirrors; @%p bra store;
 ld.param.u64 %x, [from_is_complex]; setp.ne.u64 %p, %x, 0; @%p ld.global.f? %im, [%from+#];
 ld.param.u64 %x, [conjugates]; setp.ne.and.u64 %p, %x, 0, %p; @%p neg.f? %im, %im;
 @%compares bra compare;
store:
 st.global.f? [%to], %re; @%to_is_complex st.global.f? [%to+#], %im; bra advance;
compare:
 ld.global.f? %other_re, [%to]; mov.b? %other_im, 0; @%to_is_complex ld.global.f? %other_im, [%to+#];
 setp.eq.f? %p, %re, %other_re; setp.eq.and.f? %p, %im, %other_im, %p; @%p bra advance;
 setp.ne.u64 %p, %at, 0; setp.eq.or.u64 %p, %first, 0, %p; @%p red.global.max.u64 [%verdict], %ticket;
 ret;
})";

/// What `survey` adds up for each column: magnitudes, and those of the imaginary parts.
struct ColumnSums {
  double above;
  double below;
  double diagonal;
  double imaginary;
};

// So many lanes share a column. A magnitude that underflows is kept from 0, and NaN survives in the sum of squares.
inline constexpr const char* kSurveyKernel = R"(
.visible .entry survey?(.param .u64 lanes, .param .u64 rows, .param .u64 columns, .param .u64 sums,
  .param .u64 from, .param .u64 from_down, .param .u64 from_across, .param .u64 from_is_complex) {
 .reg .u32 %a, %b;
 .reg .u64 %lanes, %rows, %i, %j, %column, %down, %x;
 .reg .f? %part;
 .reg .f64 %re, %im, %size, %above, %below, %diagonal, %imaginary;
 .reg .pred %p, %is_complex;
 ld.param.u64 %lanes, [lanes]; ld.param.u64 %rows, [rows]; ld.param.u64 %down, [from_down];
 ld.param.u64 %x, [from_is_complex]; setp.ne.u64 %is_complex, %x, 0;
 mov.u32 %a, %ntid.x; mov.u32 %b, %ctaid.x; mul.wide.u32 %i, %a, %b; mov.u32 %a, %tid.x; cvt.u64.u32 %x, %a;
 add.u64 %i, %i, %x; div.u64 %j, %i, %lanes; rem.u64 %i, %i, %lanes;
 ld.param.u64 %x, [columns]; setp.ge.u64 %p, %j, %x; @%p ret;
 ld.param.u64 %column, [from]; ld.param.u64 %x, [from_across]; mad.lo.u64 %column, %j, %x, %column;
 mov.b64 %above, 0; mov.b64 %below, 0; mov.b64 %diagonal, 0; mov.b64 %imaginary, 0;
element:
 mad.lo.u64 %x, %i, %down, %column; ld.global.f? %part, [%x]; cvt.f64.f? %size, %part; abs.f64 %size, %size;
 @!%is_complex bra tally;
 mov.f64 %re, %size; ld.global.f? %part, [%x+#]; cvt.f64.f? %im, %part; abs.f64 %im, %im;
 add.f64 %imaginary, %imaginary, %im;
 mul.f64 %size, %re, %re; fma.rn.f64 %size, %im, %im, %size; sqrt.rn.f64 %size, %size;
 max.f64 %re, %re, %im; setp.lt.f64 %p, %size, %re; @%p mov.f64 %size, %re;
tally:
 setp.lt.u64 %p, %i, %j; @%p add.f64 %above, %above, %size;
 setp.gt.u64 %p, %i, %j; @%p add.f64 %below, %below, %size;
 setp.eq.u64 %p, %i, %j; @%p mov.f64 %diagonal, %size;
 add.u64 %i, %i, %lanes; setp.lt.u64 %p, %i, %rows; @%p bra element;
 ld.param.u64 %x, [sums]; mad.lo.u64 %x, %j, 32, %x;
 red.global.add.f64 [%x], %above; red.global.add.f64 [%x+8], %below;
 red.global.add.f64 [%x+16], %diagonal; red.global.add.f64 [%x+24], %imaginary;
 ret;
})";

}  // namespace matfuse::runtime::cuda
