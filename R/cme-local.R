# Gives a cme() its local part.

# Tunes the kernel's fine scale, unless it was given. If it has one, the choice gets a `local_path`.
# Neighbours must be in memory, so a stream's sample then stands for it.
add_local_part <- function(choice, part, problem, settings) {
  path <- choice$path
  targets <- problem$targets()[[1L]]
  tuned <- choice$leading
  is_open <- settings[["is_learnt"]] %||% is.null(settings$kernel_x)
  if (is_open && path$nystrom$capped) {
    choice$kernel$local <- tune_local(choice$kernel, part$x, function(rows) {
      targets(rows) - evaluate_expansion(tuned()$expansion, design_points(path$design, rows))
    }, problem)
  }
  if (is.null(choice$kernel[["local"]])) {
    return(choice)
  }
  if (is_streamed(path$design)) {
    path <- new_path(path$nystrom, design_rows(path$design, held_rows(path$design)),
                     problem$rows(), settings)
    tuned <- lazily(tune_regressions(path, list(targets))[[1L]])
  }
  choice$local_path <- with_neighbours(path, choice$kernel, part$x, problem$ranking(),
                                       tuned()$position)
  choice
}

# The path that the distribution is built on.
fine_path <- function(choice) {
  choice[["local_path"]] %||% choice$path
}
