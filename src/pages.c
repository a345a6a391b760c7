#if defined(__linux__) && !defined(_DEFAULT_SOURCE)
/* A strict C standard hides madvise(). */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif

#include "pages.h"

#include <stdint.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

void prefer_huge_pages(void *start, size_t bytes) {
#ifdef MADV_HUGEPAGE
  const size_t page = (size_t)1 << 21;
  if (bytes >= 2 * page) {
    const size_t lead = (page - (uintptr_t)start % page) % page;
    /* Only advice: a refusal costs speed and nothing else. */
    (void)madvise((char *)start + lead, (bytes - lead) / page * page, MADV_HUGEPAGE);
  }
#else
  (void)start;
  (void)bytes;
#endif
}
