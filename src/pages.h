#ifndef KEMBED_PAGES_H
#define KEMBED_PAGES_H

#include <stddef.h>

/* Filling a large fresh array is bound by page faults; huge pages make them rare. */
void prefer_huge_pages(void *start, size_t bytes);

#endif
