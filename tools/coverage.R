# Measures the share of lines that the tests run, and lists those that they miss. It fails under 95%
# in either language. From the repository's root:
#
#   Rscript tools/coverage.R
source("tools/setup.R")
install_lacking(c(declared(c("Imports", "Suggests")), covr = "3.6.0"))

Sys.setenv(NOT_CRAN = "true", OMP_NUM_THREADS = 1L) # Threads would fight over the counters.
# At -O0, which is covr's default, the vector code takes hours.
options(covr.flags = c(CFLAGS = "-O2 --coverage", LDFLAGS = "--coverage"))
lines <- covr::tally_coverage(covr::package_coverage(type = "tests"), by = "line")
missed <- lines[lines$value == 0, ]
by_file <- tapply(missed$line, missed$filename, toString)
writeLines(paste0(names(by_file), ": ", by_file))
shares <- tapply(lines$value > 0, ifelse(startsWith(lines$filename, "R/"), "R", "C"), mean)
cat(sprintf("%s: %.1f%%\n", names(shares), 100 * shares), sep = "")
quit(status = as.integer(any(shares < 0.95)))
