library(testthat)
library(kembed)

test_check("kembed")
