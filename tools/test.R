# Installs the package and what its tests need, then runs them. From the repository's root:
#
#   Rscript tools/test.R [PATTERN]
#
# PATTERN selects test files by name.
source("tools/setup.R")
install_kembed(c("Imports", "Suggests"))
source("tools/run-tests.R")
