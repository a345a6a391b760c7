#include "r_kernel.h"

#include "host.h"

/* Each in the order of its enum in kernel.h. */
static const char *const STEPS[] = {"leaf", "sum", "product", "scale", NULL};
static const char *const METRICS[] = {"squared", "manhattan", "dot", "custom", NULL};
static const char *const PROFILES[] = {"identity",  "root",      "gaussian",  "decay",
                                       "matern_12", "matern_32", "matern_52", "imq",
                                       "power",     "equal",     "energy",    NULL};

/* `sizes` says how many of the `knots` and `heights` each plain coordinate has. */
static void read_warps(SEXP value, int count, coordinate *coordinates) {
  const const_matrix knots = matrix_field(value, "knots", ANY_SIZE, 1);
  const double *heights = doubles_field(value, "heights", knots.rows);
  const double *sizes = doubles_field(value, "sizes", count);
  for (ptrdiff_t c = 0, first = 0; c < count; first += coordinates[c++].warp.count) {
    if (sizes[c] != 0 &&
        !(sizes[c] >= 2 && sizes[c] <= (double)min_size(knots.rows - first, MAX_KNOTS))) {
      raise_malformed("sizes");
    }
    coordinates[c].warp = new_warp(knots.values + first, heights + first, (int)sizes[c]);
  }
}

static leaf leaf_arg(SEXP step, ptrdiff_t cols) {
  leaf part = {.metric = (metric)choice_arg(list_field(step, "metric"), METRICS, "metric")};
  if (part.metric == METRIC_CUSTOM) {
    part.custom = step;
    return part;
  }
  part.profile = (profile)choice_arg(list_field(step, "profile"), PROFILES, "profile");
  if (part.profile == PROFILE_POWER) {
    part.degree = count_field(step, "degree");
    part.offset = number_field(step, "offset");
  }

  SEXP column = list_field(step, "column"), kind = list_field(step, "kind");
  const int *columns = index_arg(column, cols, "column");
  const int *kinds = index_arg(kind, COORDINATE_CODE + 1, "kind");
  part.width = Rf_length(column);
  if (Rf_length(kind) != part.width) {
    raise_malformed("kind");
  }
  const double *parameters = doubles_field(step, "parameter", part.width);
  coordinate *coordinates = host_alloc(part.width, sizeof(coordinate));
  for (int c = 0; c < part.width; c++) {
    coordinates[c] = (coordinate){
        .kind = (coordinate_kind)kinds[c], .column = columns[c], .parameter = parameters[c]};
    if (c > 0 && kinds[c - 1] >= COORDINATE_DIRECTION && kinds[c] < kinds[c - 1]) {
      raise_malformed("kind");
    }
    part.directions += kinds[c] == COORDINATE_DIRECTION;
    part.codes += kinds[c] == COORDINATE_CODE;
  }
  if (part.directions > 0) {
    if (plain_width(&part) == 0) {
      raise_malformed("kind");
    }
    part.loadings = matrix_field(step, "loadings", part.directions, plain_width(&part)).values;
  }
  if (has_field(step, "warps")) {
    read_warps(list_field(step, "warps"), plain_width(&part), coordinates);
  }
  part.coordinates = coordinates;
  part.weights = doubles_field(step, "weight", part.width);
  return part;
}

const kernel *kernel_arg(SEXP program, ptrdiff_t cols) {
  if (TYPEOF(program) != VECSXP) {
    raise_malformed("program");
  }
  const int length = Rf_length(program);
  kernel_step *steps = host_alloc(length, sizeof(kernel_step));
  kernel *k = host_alloc(1, sizeof(kernel));
  *k = (kernel){.steps = steps, .length = length};
  int depth = 0;
  for (int s = 0; s < length; s++) {
    SEXP step = VECTOR_ELT(program, s);
    steps[s] =
        (kernel_step){.kind = (step_kind)choice_arg(list_field(step, "step"), STEPS, "step")};
    if (steps[s].kind == STEP_LEAF) {
      steps[s].leaf = leaf_arg(step, cols);
      depth++;
    } else if (steps[s].kind == STEP_SCALE) {
      steps[s].scale = number_field(step, "scale");
    } else {
      depth--;
    }
    if (depth < 1) {
      break;
    }
    k->depth = depth > k->depth ? depth : k->depth;
  }
  if (depth != 1) {
    raise_malformed("program");
  }
  return k;
}

nystrom nystrom_arg(SEXP value, ptrdiff_t cols) {
  const sample pivots = sample_arg(list_field(value, "points"), cols, "points");
  return (nystrom){kernel_arg(list_field(value, "program"), cols), pivots,
                   matrix_field(value, "upper", pivots.rows, pivots.rows)};
}
