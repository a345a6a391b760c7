# Lints every R file. The linter finds the package's own names in its installed copy.
source("tools/setup.R")
install_kembed()

# Test helpers and scripts share names across files, which the linter cannot follow by itself.
library(testthat)
library(kembed)
shared <- c(Sys.glob("tests/testthat/helper-*.R"),
            file.path("bench", c("calls.R", "jobs.R", "plain-core.R", "probes.R", "data-sets.R",
                                 "seeds.R", "series.R", "slow-systems.R", "yardsticks.R")))
for (file in shared) source(file)

files <- list.files(c("R", "tests", "tools", "bench", "vignettes", ".ci"), "\\.R(md)?$",
                    recursive = TRUE, full.names = TRUE)
lints <- Filter(length, lapply(files, lintr::lint))
invisible(lapply(lints, print))
cat(sum(lengths(lints)), "lints in", length(files), "files\n")
quit(status = as.integer(length(lints) > 0L))
