/* The one place that decides how many threads a parallel region gets. */
#ifndef KEMBED_THREADS_H
#define KEMBED_THREADS_H

/* PARALLEL_FOR shares out the loop that follows, and PARALLEL_IN_TURN deals it out the same way
 * each time. The others vectorise it, which -O2 would not. */
#ifdef _OPENMP
#define PRAGMA(text) _Pragma(#text)
#define PARALLEL_FOR(threads) PRAGMA(omp parallel for num_threads(threads) schedule(dynamic))
#define PARALLEL_IN_TURN(threads) PRAGMA(omp parallel for num_threads(threads) schedule(static, 1))
#define SIMD_LOOP PRAGMA(omp simd)
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a reduction takes a bare name */
#define SIMD_SUM(total) PRAGMA(omp simd reduction(+ : total))
#else
#define SIMD_SUM(total)
#define SIMD_LOOP
#define PARALLEL_FOR(threads) (void)(threads);
#define PARALLEL_IN_TURN(threads) (void)(threads);
#endif

void threads_init(void);

int threads_allowed(void);
void threads_request(int count);

/* `work` counts arithmetic operations on single numbers. */
int threads_for(double work);

/* For work that alternates with BLAS calls. */
int threads_between_blas(double work);

/* The caller's position in its region, from 0. */
int thread_index(void);

#endif
