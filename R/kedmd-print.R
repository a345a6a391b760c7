# Moduli within this of 1 are 1 but for rounding.
unit_slack <- 1e-10

#' @export
print.kembed_kedmd <- function(x, ...) {
  print_fields(paste("Kernel EDMD,", format_centring(x$center)), c(
    Series = first_few(x$labels),
    Pairs = format_used(nobs(x), x$dropped),
    State = cli::pluralize("{x$delays} delay{?s}, {x$differences} difference{?s}"),
    Step = paste0("lag ", x$lag, " at dt = ", format_number(x$dt)),
    Kernel = format(x$kernels$x),
    operator_fields(x)
  ))
  values <- eigenvalues(x)
  writeLines(c("", "Leading eigenvalues:"))
  print(eigenvalue_table(values, x$lag * x$dt), right = TRUE)
  if (any(Mod(values) > 1 + 1e-8)) {
    writeLines(c("", "An eigenvalue lies outside the unit circle: the fit is unstable."))
  }
  invisible(x)
}

# One row for each of the first real eigenvalues or conjugate pairs, named by position.
eigenvalue_table <- function(values, step) {
  shown <- utils::head(which(Im(values) >= 0), 6L)
  values <- values[shown]
  fixed <- function(numbers) formatC(numbers, format = "f", digits = 4L)
  data.frame(
    eigenvalue = paste0(fixed(Re(values)),
                        ifelse(Im(values) > 0, paste0(" +- ", fixed(Im(values)), "i"), "")),
    modulus = fixed(Mod(values)),
    period = format_number(cycle_periods(values, step)),
    timescale = format_number(decay_times(values, step)),
    row.names = shown
  )
}

decay_times <- function(values, step) {
  ifelse(Mod(values) >= 1 - unit_slack, Inf, -step / log(Mod(values)))
}

cycle_periods <- function(values, step) {
  2 * pi * step / abs(Arg(values))
}
