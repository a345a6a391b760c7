#include "systems.h"

#include <math.h>

#include "host.h"
#include "random.h"

enum { STEPS_BETWEEN_POLLS = 1 << 16 };

/* The slope of height exp(-sharpness (x - centre)^2). */
static double bump_slope(double x, double height, double sharpness, double centre) {
  const double offset = x - centre;
  return -2 * sharpness * height * offset * exp(-sharpness * offset * offset);
}

static void triple_well_gradient(const double *x, double *out) {
  static const double BUMPS[4][3] = {{3, 0, 1.0 / 3}, {-3, 0, 5.0 / 3}, {-5, 1, 0}, {-5, -1, 0}};
  const double rise = x[1] - 1.0 / 3;
  out[0] = 0.8 * x[0] * x[0] * x[0];
  out[1] = 0.8 * rise * rise * rise;
  for (int b = 0; b < 4; b++) {
    const double across = x[0] - BUMPS[b][1], up = x[1] - BUMPS[b][2];
    const double height = BUMPS[b][0] * exp(-across * across - up * up);
    out[0] -= 2 * across * height;
    out[1] -= 2 * up * height;
  }
}

static void gradient(const diffusion *system, const double *x, ptrdiff_t size, double *out) {
  const double cube = x[0] * x[0] * x[0];
  switch (system->potential) {
  case DOUBLE_WELL:
    out[0] = 12 * (cube - x[0]);
    break;
  case PRINZ:
    out[0] = 4 * (8 * cube * cube * x[0] + bump_slope(x[0], 0.8, 80, 0) +
                  bump_slope(x[0], 0.2, 80, 0.5) + bump_slope(x[0], 0.5, 40, -0.5));
    break;
  case TRIPLE_WELL:
    triple_well_gradient(x, out);
    break;
  case CUSTOM_POTENTIAL:
    host_custom_gradient(system->custom, x, size, out);
    break;
  }
}

typedef struct {
  uint64_t stream, used;
  double pair[2];
} normal_source;

static double next_normal(normal_source *source) {
  if (source->used % 2 == 0) {
    random_normals(source->stream, source->used / 2, source->pair);
  }
  return source->pair[source->used++ % 2];
}

/* Heun's step, whose law is right to second order when the noise is additive. work: [3 size] */
static void diffusion_step(const diffusion *system, normal_source *noise, ptrdiff_t size, double *x,
                           double *work) {
  const double step = system->time.step, spread = system->sigma * sqrt(step);
  double *slope = work, *guess = work + size, *next_slope = work + 2 * size;
  gradient(system, x, size, slope);
  for (ptrdiff_t j = 0; j < size; j++) {
    guess[j] = x[j] - step * slope[j] + spread * next_normal(noise);
  }
  gradient(system, guess, size, next_slope);
  for (ptrdiff_t j = 0; j < size; j++) {
    x[j] = guess[j] + step / 2 * (slope[j] - next_slope[j]);
  }
}

static double *first_row(matrix path) {
  double *x = alloc_doubles(path.cols);
  for (ptrdiff_t j = 0; j < path.cols; j++) {
    x[j] = column_of(path, j)[0];
  }
  return x;
}

/* Polls now and then, and stores the state if `steps` ends a row. */
static status after_step(const double *x, ptrdiff_t steps, time_grid time, matrix path) {
  if (steps % STEPS_BETWEEN_POLLS == 0) {
    host_poll_interrupt();
  }
  for (ptrdiff_t j = 0; j < path.cols; j++) {
    if (!isfinite(x[j])) {
      return STATUS_NOT_FINITE;
    }
    if (steps % time.substeps == 0) {
      column_of(path, j)[steps / time.substeps] = x[j];
    }
  }
  return STATUS_OK;
}

status diffusion_path(const diffusion *system, uint64_t seed, matrix path) {
  double *x = first_row(path), *work = alloc_doubles(3 * path.cols);
  normal_source noise = {.stream = seed};
  status result = STATUS_OK;
  for (ptrdiff_t t = 1; t <= (path.rows - 1) * system->time.substeps && result == STATUS_OK; t++) {
    diffusion_step(system, &noise, path.cols, x, work);
    result = after_step(x, t, system->time, path);
  }
  return result;
}

/* The classical Runge-Kutta step. */
static void lorenz_step(const lorenz *system, double x[3]) {
  static const double REACH[4] = {0, 0.5, 0.5, 1}, SHARE[4] = {1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6};
  const double step = system->time.step, start[3] = {x[0], x[1], x[2]};
  double slope[3] = {0, 0, 0};
  for (int stage = 0; stage < 4; stage++) {
    double at[3];
    for (int j = 0; j < 3; j++) {
      at[j] = start[j] + REACH[stage] * step * slope[j];
    }
    slope[0] = system->sigma * (at[1] - at[0]);
    slope[1] = at[0] * (system->rho - at[2]) - at[1];
    slope[2] = at[0] * at[1] - system->beta * at[2];
    for (int j = 0; j < 3; j++) {
      x[j] += SHARE[stage] * step * slope[j];
    }
  }
}

status lorenz_path(const lorenz *system, matrix path) {
  double *x = first_row(path);
  status result = STATUS_OK;
  for (ptrdiff_t t = 1; t <= (path.rows - 1) * system->time.substeps && result == STATUS_OK; t++) {
    lorenz_step(system, x);
    result = after_step(x, t, system->time, path);
  }
  return result;
}

void logistic_path(const double *noise, ptrdiff_t count, double *path) {
  for (ptrdiff_t t = 1; t < count; t++) {
    const double next = 4 * path[t - 1] * (1 - path[t - 1]) + noise[t - 1];
    path[t] = next - floor(next);
  }
}

void chain_path(const_matrix cuts, const double *draws, ptrdiff_t count, int *path) {
  for (ptrdiff_t t = 1; t < count; t++) {
    const double *own = cuts.values + (path[t - 1] - 1) * cuts.stride;
    int passed = 0;
    while (passed < cuts.rows && own[passed] <= draws[t - 1]) {
      passed++;
    }
    path[t] = passed + 1;
  }
}
