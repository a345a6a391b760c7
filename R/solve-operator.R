# Solves for the conditional expectation operator at a known kernel and lambda.

operator_settings <- function(lambda, center, control, ...) {
  list(
    lambda = optional(check_non_negative, lambda, "lambda"),
    filter = new_filter(...),
    center = check_flag(center, "center"),
    control = check_control(control),
    min_rows = if (is.null(lambda)) 3L else 2L
  )
}

# Returns the operator, which has `lambda` and `solver` beside its form's own fields. A reduced rank
# needs the output kernel's `features()` as targets. `path` is the one that chose lambda, if any.
solve_operator <- function(design, settings, lambda, max_pivots = default_max_pivots,
                           features = NULL, path = NULL) {
  control <- settings$control
  max_pivots <- control$max_pivots %||% max_pivots
  dense <- starts_dense(design, control)
  max_rows <- if (is.null(path)) max_dense_rows else max_tuned_dense_rows
  dual <- is_plain_tikhonov(settings$filter) && allows_dual(design, lambda, control, max_rows)
  if (!(dual && dense) && !serves(path$nystrom, design, lambda, control)) {
    # With the dual form to fall back on, a factor is only worth a twentieth of that form's time.
    if (dual) max_pivots <- min(max_pivots, nrow(design$points) %/% 10L)
    path <- list(nystrom = choose_nystrom(design, dense, lambda, max_pivots, control))
  }
  operator <- if (dual && (dense || path$nystrom$capped)) {
    dual_operator(design, lambda, control)
  } else {
    spectrum <- path$spectrum %||% nystrom_spectrum(path$nystrom, design, control)
    spectral_operator(spectrum, design, lambda, settings$filter, function(part) {
      score_covariance(part$scores, design, features(), control)$cross
    }, dense)
  }
  c(operator, list(lambda = lambda))
}

choose_nystrom <- function(design, dense, lambda, max_pivots, control) {
  check_comparable_scales(design, lambda)
  if (dense) {
    return(complete_nystrom(design, control))
  }
  low_rank_nystrom(design, factor_tolerance(design, lambda, control), max_pivots, control)
}

# An inner product adds the columns up, and rounding then hides one that is far smaller than the
# rest.
check_comparable_scales <- function(design, lambda) {
  floor <- 10 * tolerance_floor * design$size
  if (!is.null(lambda) && lambda > floor) {
    return(invisible())
  }
  for (column in unique(unlist(lapply(inner_product_steps(design$program), `[[`, "column")))) {
    extent <- diff(range(design$points[, column]))
    if (extent > 0 && extent^2 < floor) {
      abort("Input column {column} varies too little beside the size of the {.arg kernel}, and",
            "would be lost in rounding. Standardise the columns, as with {.fn scale}.",
            kind = "numerical")
    }
  }
}

starts_dense <- function(design, control) {
  n <- nrow(design$points)
  switch(control$solver,
    dense = TRUE,
    low_rank = FALSE,
    auto = n <= always_dense_rows && fits_memory(complete_matrices * n^2, control$max_memory)
  )
}

# A factor that tuning has validated is kept, unless lambda is too near its error.
serves <- function(nystrom, design, lambda, control) {
  !is.null(nystrom) &&
    (nystrom$capped || nystrom$residual <= factor_tolerance(design, lambda, control) ||
       (is.null(control$tol) && nystrom$residual <= lambda / 3))
}

# A lambda that is lost in rounding needs the spectral form.
allows_dual <- function(design, lambda, control, max_rows) {
  n <- nrow(design$points)
  lambda > 1e-12 * design$size && switch(control$solver,
    dense = TRUE,
    low_rank = FALSE,
    auto = n <= max_rows && fits_memory(n^2, control$max_memory)
  )
}

operator_fields <- function(fit, tuned_by = "leave-one-out") {
  solver <- fit$solver
  c(
    Filter = format_filter(fit$filter),
    Lambda = paste0(format_number(fit$lambda),
                    if ("lambda" %in% fit$chosen) paste0(" (by ", tuned_by, ")")),
    Solver = switch(solver$name,
      dense = "dense",
      low_rank = paste0("low ", format_rank(solver$rank, solver$error, solver$capped),
                        ", mean ", format(solver$mean_error, digits = 2L))
    )
  )
}
