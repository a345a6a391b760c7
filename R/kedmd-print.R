# A slow process may explain little of the variance, so these are always listed.
slowest_shown <- 2L

#' @export
print.kembed_kedmd <- function(x, ...) {
  x <- migrate(x)
  table <- mode_table(x, 6L, slowest_shown)
  print_kedmd(x, table, list(
    eigenvalue = format_eigenvalues(table$eigenvalue),
    modulus = format_fixed(Mod(table$eigenvalue)), period = format_number(table$period),
    timescale = format_number(table$timescale), explained = format_share(table$explained)
  ))
  invisible(x)
}

#' @rdname modes
#' @export
summary.kembed_kedmd <- function(object, k = 6, level = 0.95, ...) {
  object <- migrate(object)
  check_no_dots(...)
  table <- checked_modes(object, mode_table(object, k, slowest_shown), check_level(level))
  structure(list(fit = object, modes = table, level = level),
            class = "summary.kembed_kedmd")
}

#' @export
print.summary.kembed_kedmd <- function(x, ...) {
  table <- x$modes
  interval <- function(name) {
    ends <- lapply(table[paste0(name, c("_lwr", "_upr"))], format_number, digits = 3L)
    ifelse(ends[[1L]] == ends[[2L]], "", paste(ends[[1L]], "to", ends[[2L]]))
  }
  shown <- list(period = format_number(table$period), interval("period"),
                timescale = format_number(table$timescale), interval("timescale"),
                explained = format_share(table$explained),
                residual = format_fixed(table$residual, 3L),
                reliable = ifelse(table$reliable, "yes", "no"))
  names(shown)[c(2L, 4L)] <- paste0(format(100 * x$level), "% interval")
  print_kedmd(x$fit, table, shown)
  invisible(x)
}

# The settings, and the columns `shown` of a `table` of modes.
print_kedmd <- function(fit, table, shown) {
  chosen <- function(parts) {
    parts <- intersect(parts, fit$chosen)
    if (length(parts) > 0L) paste0(" (", paste(parts, collapse = " and "), " chosen)")
  }
  print_fields(paste0("Kernel EDMD, ", format_centring(fit$center),
                      if (fit$reversible) ", reversible"), c(
    Series = first_few(fit$labels),
    role_fields(fit$series$form[["timing"]]$roles),
    Pairs = format_used(nobs(fit), fit$dropped),
    State = paste0(cli::pluralize("{fit$delays} delay{?s}, {fit$differences} difference{?s}"),
                   chosen(c("delays", "differences"))),
    Step = paste0("lag ", fit$lag, " at dt = ", format_step(fit$dt, series_grid(fit$series))),
    Kernel = paste0(format(fit$kernels$x), chosen("bandwidth")),
    operator_fields(fit, "blocked cross-validation")
  ))
  if (nrow(table) > 0L) {
    writeLines(c("", "Modes that explain most variance, and the slowest:"))
    print(matrix(unlist(shown), nrow(table), dimnames = list(table$index, names(shown))),
          quote = FALSE, right = TRUE)
  }
  if (length(fit[["invariant"]]) > 0L) {
    writeLines(c("", "Some trajectories never meet, so a timescale is infinite."))
  }
  largest <- Mod(eigenvalues(fit, 1L))
  if (isTRUE(largest > 1 + 1e-8)) {
    writeLines(c("", paste0("An eigenvalue has modulus 1 + ", format_number(largest - 1, 2L),
                            ", outside the unit circle: the fit is unstable.")))
  }
}

# The columns that are not part of the state.
role_fields <- function(roles) {
  others <- setdiff(roles$not_state, c(all.vars(roles$id), all.vars(roles$time)))
  c(vapply(Filter(is.language, list(Trajectories = roles$id, Time = roles$time)), deparse1, ""),
    `Left out` = if (length(others) > 0L) paste(first_few(others), "(more times)"))
}

format_step <- function(dt, grid) {
  paste(c(format_number(dt), if (identical(dt, grid$dt) && nzchar(grid$unit)) grid$unit,
          if (!is.null(grid$gaps)) "on average (irregular)"), collapse = " ")
}

format_eigenvalues <- function(values, digits = 4L) {
  paste0(format_fixed(Re(values), digits),
         ifelse(Im(values) > 0, paste0(" +- ", format_fixed(Im(values), digits), "i"), ""))
}
