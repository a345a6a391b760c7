/* Reads the lists that compile_kernel() and new_basis() make in R. */
#ifndef KEMBED_R_KERNEL_H
#define KEMBED_R_KERNEL_H

#include "nystrom.h"
#include "r_values.h"

/* For samples of `cols` columns. */
const kernel *kernel_arg(SEXP program, ptrdiff_t cols);
nystrom nystrom_arg(SEXP value, ptrdiff_t cols);

#endif
