# Installs the package as users do, from a tarball and from a git URL, each into an empty library
# outside the repository. There it runs the README's example and knits a report.
#
#   Rscript .ci/install.R TARBALL
readme <- readLines("README.md")
fences <- grep("^```", readme)
start <- match("```r", readme)
example <- readme[(start + 1L):(min(fences[fences > start]) - 1L)]

installers <- list(
  tarball = function(library) {
    install.packages(commandArgs(trailingOnly = TRUE), library, repos = NULL, quiet = TRUE)
  },
  git = function(library) {
    remotes::install_git(paste0("file://", getwd()), git = "external", lib = library, force = TRUE,
                         dependencies = FALSE, quiet = TRUE)
  }
)

# Progress bars are asked for, and would show at once. Any message or warning fails.
report <- c(
  "---", "title: Report", "output: html_document", "---", "```{r}",
  "options(cli.progress_show_after = 0)", example,
  "cme(mag ~ ., quakes, control = fit_control(progress = TRUE))", "```"
)
knit <- paste(
  "knitr::knit_hooks$set(message = function(x, ...) stop(x), warning = function(x, ...) stop(x));",
  "rmarkdown::render('report.Rmd', quiet = TRUE)"
)

run_in <- function(folder, arguments) {
  old <- setwd(folder)
  on.exit(setwd(old))
  status <- system2(file.path(R.home("bin"), "Rscript"), arguments, stdout = FALSE,
                    env = paste0("R_LIBS=", shQuote(folder)))
  stopifnot("the installed package failed" = status == 0L)
}

for (name in names(installers)) {
  folder <- tempfile()
  dir.create(folder)
  installers[[name]](folder)
  stopifnot("the installation failed" = dir.exists(file.path(folder, "kembed")))
  writeLines(example, file.path(folder, "example.R"))
  writeLines(report, file.path(folder, "report.Rmd"))
  run_in(folder, "example.R")
  run_in(folder, c("-e", shQuote(knit)))
  html <- readLines(file.path(folder, "report.html"))
  stopifnot("the report lacks its results" = any(grepl("Conditional mean embedding", html)),
            "the report lacks its plots" = any(grepl("data:image/png", html)),
            "the report shows progress" = !any(grepl("Choosing bandwidths", html)))
  cat("From the ", name, ": the example runs and the report knits\n", sep = "")
}
