/* A kernel as the engine runs it: a postfix program over leaves. A leaf measures a pair of rows
 * with a metric, then maps that number through a profile. */
#ifndef KEMBED_KERNEL_H
#define KEMBED_KERNEL_H

#include "warp.h"

typedef enum { METRIC_SQUARED, METRIC_MANHATTAN, METRIC_DOT, METRIC_CUSTOM } metric;

/* With s the metric's value and r its square root: */
typedef enum {
  PROFILE_IDENTITY,  /* s */
  PROFILE_ROOT,      /* r */
  PROFILE_GAUSSIAN,  /* exp(-s / 2) */
  PROFILE_DECAY,     /* exp(-s) */
  PROFILE_MATERN_12, /* exp(-r) */
  PROFILE_MATERN_32,
  PROFILE_MATERN_52,
  PROFILE_IMQ,   /* (1 + s)^(-1/2) */
  PROFILE_POWER, /* (s + offset)^degree */
  PROFILE_EQUAL, /* s == 0 */
  PROFILE_ENERGY /* (|x| + |y| - r) / 2 */
} profile;

/* A leaf has the plain kinds first, then its directions, then its codes. */
typedef enum {
  COORDINATE_VALUE,     /* x - parameter, or the warp of x */
  COORDINATE_INDICATOR, /* x == parameter */
  COORDINATE_COSINE,    /* cos(2 pi x / parameter) */
  COORDINATE_SINE,
  COORDINATE_DIRECTION, /* a linear combination of the plain coordinates */
  COORDINATE_CODE       /* a factor's code: if two differ, the metric gains the weight */
} coordinate_kind;

/* One of the numbers that a leaf derives from a row. */
typedef struct {
  coordinate_kind kind;
  int column;
  double parameter;
  warp warp; /* none if it has no knots */
} coordinate;

typedef struct {
  metric metric;
  profile profile;
  int width, directions, codes;  /* the width includes the other two */
  const coordinate *coordinates; /* [width] */
  const double *weights;         /* [width]; they multiply differences of coordinates */
  const double *loadings;        /* directions by plain coordinates, column-major */
  int degree;
  double offset;
  void *custom; /* the host's, for METRIC_CUSTOM */
} leaf;

static inline int plain_width(const leaf *part) {
  return part->width - part->directions - part->codes;
}

typedef enum { STEP_LEAF, STEP_SUM, STEP_PRODUCT, STEP_SCALE } step_kind;

typedef struct {
  step_kind kind;
  leaf leaf;    /* STEP_LEAF */
  double scale; /* STEP_SCALE */
} kernel_step;

typedef struct {
  const kernel_step *steps;
  int length;
  int depth; /* the most tiles on the stack at once */
} kernel;

/* A variance below minus this share of the kernel's size is more than rounding. */
#define INDEFINITE_SHARE 1e-6

#endif
