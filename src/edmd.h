/* The eigenproblem of kernel EDMD. */
#ifndef KEMBED_EDMD_H
#define KEMBED_EDMD_H

#include "views.h"

/* Eigenpairs of diag(gain) V' cross V, the Koopman matrix on the principal axes V (r by q).
 * cross: r by r; gain, real, imaginary: [q]; vectors: q by q, laid out as by general_eigen(). */
status koopman_eigen(const_matrix axes, const double *gain, const_matrix cross, double *real,
                     double *imaginary, matrix vectors);

#endif
