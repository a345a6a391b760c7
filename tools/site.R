# Builds the pkgdown site. From the repository's root:
#
#   Rscript tools/site.R [FOLDER]
#
# The default folder is site/.
source("tools/setup.R")
install_lacking(c(pkgdown = "2.0.0"))
install_kembed(c("Imports", "Suggests"))

folder <- c(commandArgs(trailingOnly = TRUE), "site")[1L]
options(pkgdown.internet = FALSE)
pkgdown::build_site(override = list(destination = folder), preview = FALSE, install = FALSE,
                    new_process = FALSE)
