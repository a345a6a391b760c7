#include "product.h"

#include "matrices.h"
#include "sweep.h"

/* Rows are packed this many at a time, so that working memory does not grow with the samples. */
enum { PACKED_ROWS = 1 << 16 };

typedef struct {
  const_matrix v;
  matrix out;
  bool below_diagonal;
} product;

static void add_tile_product(matrix tile, region where, const void *context) {
  const product *job = context;
  if (job->below_diagonal && where.row == where.col) {
    for (ptrdiff_t j = 0; j < tile.cols; j++) {
      fill_zero(submatrix(tile, 0, j, j + 1, 1));
    }
  }
  const const_matrix v = {job->v.values + where.col, where.cols, job->v.cols, job->v.stride};
  active_tile_ops()->multiply(read_only(tile), v,
                              submatrix(job->out, where.row, 0, where.rows, job->out.cols));
}

static void multiply_in_pieces(const kernel *k, sample x, sample y, product whole) {
  for (ptrdiff_t row = 0; row < x.rows; row += PACKED_ROWS) {
    const sample x_piece = sample_slice(x, row, min_size(PACKED_ROWS, x.rows - row));
    const ptrdiff_t end = whole.below_diagonal ? row + x_piece.rows : y.rows;
    for (ptrdiff_t col = 0; col < end; col += PACKED_ROWS) {
      product piece = whole;
      piece.v.values += col;
      piece.out.values += row;
      piece.below_diagonal = whole.below_diagonal && row == col;
      sweep_tiles(k, x_piece, sample_slice(y, col, min_size(PACKED_ROWS, end - col)),
                  (sweep){.to_diagonal = piece.below_diagonal,
                          .visit_cost = (double)whole.v.cols,
                          .visit = add_tile_product,
                          .context = &piece});
    }
  }
}

void gram_product(const kernel *k, sample x, sample y, const_matrix v, matrix out) {
  multiply_in_pieces(k, x, y, (product){v, out, false});
}

void gram_product_below_diagonal(const kernel *k, sample x, const_matrix v, matrix out) {
  multiply_in_pieces(k, x, x, (product){v, out, true});
}

typedef struct {
  const int *blocks;
  const double *ones; /* [TILE] */
  matrix out;
} block_sums_job;

static void add_tile_blocks(matrix tile, region where, const void *context) {
  const block_sums_job *job = context;
  const int *blocks = job->blocks + where.col;
  for (ptrdiff_t first = 0, end = 0; first < tile.cols; first = end) {
    while (end < tile.cols && blocks[end] == blocks[first]) {
      end++;
    }
    active_tile_ops()->multiply(read_only(submatrix(tile, 0, first, tile.rows, end - first)),
                                (const_matrix){job->ones, end - first, 1, TILE},
                                submatrix(job->out, where.row, blocks[first], where.rows, 1));
  }
}

void gram_block_sums(const kernel *k, sample x, sample y, const int *blocks, matrix out) {
  double ones[TILE];
  for (int j = 0; j < TILE; j++) {
    ones[j] = 1;
  }
  fill_zero(out);
  for (ptrdiff_t col = 0; col < y.rows; col += PACKED_ROWS) {
    sweep_tiles(k, x, sample_slice(y, col, min_size(PACKED_ROWS, y.rows - col)),
                (sweep){.visit = add_tile_blocks,
                        .visit_cost = 1,
                        .context = &(block_sums_job){blocks + col, ones, out}});
  }
}
