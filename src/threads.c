#include "threads.h"

#ifdef _OPENMP
#include <omp.h>
#include <sys/types.h>
#include <unistd.h>

/* Less than this is done before a sleeping thread has woken. */
static const double WORK_PER_THREAD = 8e6;

static int requested = 1;
static pid_t loading_process;

void threads_init(void) {
  loading_process = getpid();
  threads_request(omp_get_max_threads());
}

void threads_request(int count) {
  const int limit = omp_get_thread_limit();
  const int cores = omp_get_num_procs();
  requested = count < limit ? count : limit;
  requested = requested < cores ? requested : cores;
}

/* A forked child inherits OpenMP's pool without its threads, and would wait for them for ever. */
int threads_allowed(void) { return getpid() == loading_process ? requested : 1; }

int threads_for(double work) {
  const double useful = work / WORK_PER_THREAD;
  if (useful < 2) {
    return 1;
  }
  const int allowed = threads_allowed();
  return useful < allowed ? (int)useful : allowed;
}

int thread_index(void) { return omp_get_thread_num(); }

#else

void threads_init(void) {}
void threads_request(int count) { (void)count; }
int threads_allowed(void) { return 1; }
int thread_index(void) { return 0; }

int threads_for(double work) {
  (void)work;
  return 1;
}

#endif

/* After a region our idle threads spin for milliseconds on the cores that BLAS then wants. */
int threads_between_blas(double work) { return threads_for(work / 64); }
