library(testthat)
library(kembed)

# The variable selects test files by name. Unset, it selects them all.
test_check("kembed", filter = Sys.getenv("KEMBED_TESTS"))
