/* The matrix of kernel EDMD, and its eigenproblem. */
#ifndef KEMBED_EDMD_H
#define KEMBED_EDMD_H

#include "linalg.h"

/* out (q by q) = left' cross right, for cross r by r and two sets of q directions. */
void project_cross(const_matrix left, const_matrix cross, const_matrix right, matrix out);

/* If the matrix is `symmetric`, its eigenvalues are real and only the right vectors are set. */
status koopman_eigen(const_matrix koopman, bool symmetric, eigenpairs out);

#endif
