#' Number of threads
#'
#' Reads or sets the number of threads that the package's own code uses. BLAS has its own setting.
#'
#' The default is the number of cores available, or `OMP_NUM_THREADS`. No setting passes the number
#' of cores or `OMP_THREAD_LIMIT`. A forked child, as in [parallel::mclapply()], and a build without
#' OpenMP use one thread. Results do not depend on the setting.
#'
#' @param n Count: the new number of threads. Leave it out to read the setting.
#' @return An integer: the number of threads before the call, invisibly if `n` was given.
#' @examples
#' old <- kembed_threads(1)
#' kembed_threads()
#' kembed_threads(old)
#' @export
kembed_threads <- function(n) {
  if (missing(n)) .Call(C_threads, NULL) else invisible(.Call(C_threads, check_count(n, "n")))
}

.onLoad <- function(libname, pkgname) {
  # R CMD check allows two cores.
  if (!tolower(Sys.getenv("_R_CHECK_LIMIT_CORES_")) %in% c("", "false")) {
    kembed_threads(min(kembed_threads(), 2L))
  }
  # The engine notices a fork after it was loaded. If this is a child already, another package may
  # have left it OpenMP's pool without the threads.
  if (.Platform$OS.type == "unix" && isNamespaceLoaded("parallel") &&
        utils::getFromNamespace("isChild", "parallel")()) {
    kembed_threads(1L)
  }
}

# The instruction sets that this processor can run, narrowest first.
vector_paths <- function() {
  .Call(C_vector_paths)
}

# Returns the path in use, after which it switches to the one named, if any.
vector_path <- function(name = NULL) {
  .Call(C_vector_path, optional(match, name, vector_paths()))
}
