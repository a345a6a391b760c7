# Installs the package, and whatever it lacks, into .r-library/ in the repository. That needs no
# rights and leaves the user's own library as it was.
if (!file.exists("DESCRIPTION")) stop("Run this from the root of the repository.", call. = FALSE)

project_library <- file.path(getwd(), ".r-library")
dir.create(project_library, showWarnings = FALSE)
.libPaths(c(project_library, .libPaths()))
Sys.setenv(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep))
cores <- max(1L, parallel::detectCores(), na.rm = TRUE)

# The least version of each package in these fields of DESCRIPTION.
declared <- function(fields) {
  entries <- trimws(unlist(strsplit(read.dcf("DESCRIPTION", fields), ",")))
  versions <- ifelse(grepl(">=", entries), gsub(".*>=\\s*|\\)", "", entries), "0.0")
  stats::setNames(versions, sub("\\s*\\(.*", "", entries))
}

lacking <- function(versions) {
  Filter(function(name) {
    !nzchar(system.file(package = name)) || utils::packageVersion(name) < versions[[name]]
  }, names(versions))
}

install_lacking <- function(versions, library = project_library) {
  if (length(lacking(versions)) == 0L) {
    return(invisible())
  }
  repos <- getOption("repos")
  repos[repos == "@CRAN@"] <- "https://cran.r-project.org"
  # testthat needs fs, which needs either CMake for its own libuv or the system's libuv headers.
  if (nzchar(Sys.which("cmake"))) Sys.setenv(USE_BUNDLED_LIBUV = "1")
  utils::install.packages(lacking(versions), library, repos = repos, Ncpus = cores)
  if (length(lacking(versions)) > 0L) {
    stop("Could not install ", toString(lacking(versions)), call. = FALSE)
  }
}

install_kembed <- function(fields = "Imports") {
  install_lacking(declared(fields))
  message("Building kembed ...")
  if (!nzchar(Sys.getenv("MAKEFLAGS"))) Sys.setenv(MAKEFLAGS = paste0("-j", cores))
  log <- suppressWarnings(system2(
    file.path(R.home("bin"), "R"),
    c("CMD", "INSTALL", "--preclean", "--clean", "-l", shQuote(project_library), "."),
    stdout = TRUE, stderr = TRUE
  ))
  if (!is.null(attr(log, "status"))) {
    writeLines(log)
    stop("Could not install kembed.", call. = FALSE)
  }
}
