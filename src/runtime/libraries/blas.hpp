// The routines that need OpenBLAS.
#pragma once

#include <functional>

#include "runtime/libraries/routines.hpp"

namespace matfuse::runtime::blas {

/// Throws an Error that names the library if it is not installed.
void open();
bool is_installed();
void multiply(const RoutineCall& call, Pages pages);

// linear_systems.cpp
void solve(const RoutineCall& call);
void divide(const RoutineCall& call);
void invert(const RoutineCall& call);
void lu(const RoutineCall& call);
void cholesky(const RoutineCall& call);
void qr(const RoutineCall& call);

// The parts of those that are left to the host when a device has the factors.
/// Stores the order of the rows and the determinant. The diagonal may be real even though the call is not.
void finish_lu(const RoutineCall& call, bool is_complex, const int* pivots, const void* diagonal);
/// How much less than the first a pivot must be to count as 0.
double rank_tolerance(const RoutineCall& call);
/// Solves a tall system, given R and the leading rows of Q' * B.
void finish_least_squares(const RoutineCall& call, Buffer& r, Buffer& b, bool gives_rank);
/// LAPACK's estimate for a matrix that is known by `multiply(vector, is_adjoint)`, which works in place.
double estimate_one_norm(bool is_single, bool is_complex, int n, const std::function<void(void*, bool)>& multiply);

// spectra.cpp
void eigensystem(const RoutineCall& call);
void eigenvalues(const RoutineCall& call);
void svd(const RoutineCall& call);
void hessenberg(const RoutineCall& call);
void balance(const RoutineCall& call);

// schur.cpp
void schur(const RoutineCall& call);
void sylvester(const RoutineCall& call);
void square_root(const RoutineCall& call);
void logarithm(const RoutineCall& call);
void power(const RoutineCall& call);

}  // namespace matfuse::runtime::blas
