# Installs what the package needs into the library of the R that runs this, and sees no other.
source("tools/setup.R")
Sys.unsetenv("R_LIBS")
.libPaths(character(), include.site = FALSE)
install_lacking(declared(c("Imports", "Suggests")), .Library)
