# Times the package beside its peers, under each BLAS that is installed. From the repository's root:
#
#   Rscript bench/run.R [--blas=openblas|reference] [--python=PATH] [--slow] [JOB ...]
#
# JOB is a name in bench/jobs.R, or "small". Python peers that cannot be imported are skipped.
source("tools/setup.R")
source("bench/jobs.R")
source("bench/probes.R")

arguments <- commandArgs(trailingOnly = TRUE)
option <- function(name, default) {
  given <- grep(paste0("^--", name, "="), arguments, value = TRUE)
  if (length(given) > 0L) sub("^[^=]*=", "", given) else default
}
python <- option("python", "python3")
slow <- "--slow" %in% arguments
chosen <- grep("^--", arguments, value = TRUE, invert = TRUE)
if (length(chosen) == 0L) chosen <- c(names(jobs), "small")
stopifnot("unknown job" = chosen %in% c(names(jobs), "small"))
rounds <- 3L

# Without those of Debian, R's own is the only one.
blas_folders <- function() {
  folders <- installed_blas()
  folders <- Filter(length, folders[option("blas", names(folders))])
  if (length(folders) > 0L) folders else list(default = character())
}

in_r <- function(folders, ...) {
  files <- tempfile(c("request", "result"))
  on.exit(unlink(files))
  saveRDS(list(...), files[1L], compress = FALSE)
  libraries <- shQuote(paste(c(folders, R.home("lib")), collapse = ":"))
  status <- system2(file.path(R.home("bin"), "Rscript"), c("bench/measure.R", shQuote(files)),
                    env = if (length(folders) > 0L) paste0("R_LD_LIBRARY_PATH=", libraries))
  stopifnot("a measurement failed" = status == 0L)
  readRDS(files[2L])
}

in_python <- function(peer, data, repeats) {
  file <- tempfile()
  on.exit(unlink(file))
  writeBin(as.vector(t(data)), file)
  command <- c("bench/peers.py", peer, shQuote(file), ncol(data), repeats)
  lines <- suppressWarnings(system2(python, command, stdout = TRUE))
  if (is.null(attr(lines, "status"))) {
    structure(c(seconds = as.double(lines[1L]), megabytes = as.double(lines[2L])), blas = lines[3L])
  }
}

# A contender that takes long runs once, and one that is quick several times a round.
repeats_after <- function(runs, round) {
  if (round == 1L) {
    return(1L)
  }
  first <- if (length(runs) > 0L) runs[[1L]][["seconds"]] else Inf
  c(7L, 3L, 0L)[findInterval(first, c(0, 1, 5))]
}

# Contenders take turns, so that a noisy spell falls on all of them.
compare <- function(name, folders, data) {
  job <- jobs[[name]]
  python_peers <- if (nzchar(Sys.which(python))) setdiff(names(job$python), if (!slow) job$slow)
  measure <- function(contender, repeats) {
    if (contender %in% python_peers) {
      return(in_python(job$python[[contender]], data, repeats))
    }
    in_r(folders, task = "time", job = name, data = data, contender = contender, repeats = repeats)
  }
  results <- sapply(c("kembed", names(job$peers), python_peers), function(contender) list())
  for (round in seq_len(rounds)) {
    for (contender in names(results)) {
      repeats <- repeats_after(results[[contender]], round)
      if (repeats > 0L) results[[contender]][[round]] <- measure(contender, repeats)
    }
  }
  results
}

report <- function(job, results) {
  cat("\n", job$title, "\n", sep = "")
  absent <- lengths(results) == 0L
  table <- vapply(results[!absent], function(runs) apply(do.call(rbind, runs), 2L, stats::median),
                  numeric(2L))
  ratios <- table["seconds", ] / table["seconds", "kembed"]
  blas <- vapply(results[!absent], function(runs) toString(attr(runs[[1L]], "blas")), "")
  cat(sprintf("  %-20s %8.3f s %7.2fx %6.0f MB  %s\n", colnames(table), table["seconds", ], ratios,
              table["megabytes", ], blas), sep = "")
  cat(sprintf("  %-20s not installed\n", names(results)[absent]), sep = "")
  if (length(ratios) > 1L) {
    cat(sprintf("  fastest peer %.2fx, target %.2fx: %s\n", min(ratios[-1L]), job$target,
                if (min(ratios[-1L]) >= job$target) "met" else "MISSED"))
  }
}

run_job <- function(name, folders, check) {
  job <- jobs[[name]]
  set.seed(1L)
  data <- job$data()
  report(job, compare(name, folders, data))
  if (check && !is.null(job$check)) {
    cat("  ", in_r(folders, task = "check", job = name, data = data), "\n", sep = "")
  }
}

run_small <- function(folders) {
  times <- in_r(folders, task = "small")
  cat("\nWhole calls on 100 rows, parameters given\n")
  cat(sprintf("  %-28s %6.2f ms\n", names(times), 1000 * times), sep = "")
}

install_kembed()
Sys.setenv(OMP_NUM_THREADS = 2L, OPENBLAS_NUM_THREADS = 2L)
available <- blas_folders()
for (blas in names(available)) {
  folders <- available[[blas]]
  cat("\n== ", in_r(folders, task = "setup"), "\n", sep = "")
  for (name in intersect(chosen, names(jobs))) {
    if (slow || !blas %in% jobs[[name]]$slow) run_job(name, folders, check = blas != "reference")
  }
  if ("small" %in% chosen) run_small(folders)
}
