# Saves the fixture of the current format. Once a format is released its file never changes: raise
# `object_format` first. From the repository's root:
#
#   Rscript tools/fixture.R
source("tools/setup.R")
install_kembed()
library(kembed)
source("tests/testthat/helper-saved.R")

saved <- eval(saved_objects)
saveRDS(list(saved = saved, answers = eval(saved_answers)), compress = "xz",
        sprintf("tests/testthat/fixtures/format-%d.rds", kembed:::object_format))
