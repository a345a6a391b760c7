# A file's prefix in R/ is its layer. This fails if a function names one from a higher layer, if a
# name is defined twice, or if a test file is named after no layer.
layers <- c("utils", "data", "saved", "systems", "kernel", "stream", "factor", "solve", "tune",
            "dist", "kme", "cme", "kedmd", "htest", "show")

prefix_of <- function(files) sub("^(test-)?([a-z]+).*", "\\2", basename(files))

files <- Sys.glob("R/*.R")
definitions <- do.call(rbind, lapply(files, function(file) {
  assignments <- Filter(function(code) is.call(code) && identical(code[[1L]], quote(`<-`)),
                        as.list(parse(file, keep.source = FALSE)))
  do.call(rbind, lapply(assignments, function(code) {
    used <- codetools::findGlobals(as.function(list(code[[3L]]), baseenv()))
    data.frame(file, name = as.character(code[[2L]]), used = c(NA, used))
  }))
}))
home <- definitions$file[match(definitions$used, definitions$name)]
upward <- which(match(prefix_of(home), layers) > match(prefix_of(definitions$file), layers))

# Tests of the package as a whole have a prefix of their own.
tests <- Sys.glob("tests/testthat/test-*.R")
mirrors <- sub("^test-", "", basename(tests)) %in% basename(files) | prefix_of(tests) == "package"
faults <- c(
  sprintf("%s is in no layer", files[!prefix_of(files) %in% layers]),
  with(definitions[is.na(definitions$used), ],
       sprintf("%s is defined twice", name[duplicated(name)])),
  sprintf("%s mirrors no file of R/", tests[!mirrors]),
  with(definitions[upward, ],
       sprintf("%s: %s calls up to %s in %s", file, name, used, home[upward]))
)
writeLines(c(faults, paste(length(faults), "faults in the layers of", length(files), "files")))
quit(status = as.integer(length(faults) > 0L))
