/* Products with a Gram matrix that is never stored. */
#ifndef KEMBED_PRODUCT_H
#define KEMBED_PRODUCT_H

#include "kernel.h"
#include "views.h"

/* out (x.rows by v.cols) += K(x, y) v, where v has y.rows rows. */
void gram_product(const kernel *k, sample x, sample y, const_matrix v, matrix out);

/* The same with y = x and only the entries strictly below the diagonal. */
void gram_product_below_diagonal(const kernel *k, sample x, const_matrix v, matrix out);

/* out[i, b] = the sum of k(x_i, y_j) over the j with blocks[j] = b. Runs of one block are
 * quickest. */
void gram_block_sums(const kernel *k, sample x, sample y, const int *blocks, matrix out);

#endif
