# How a series is treated before an autoregression sees it. A treatment is a list of
#   scale           as from series_scale(), or NULL
#   period, memory  of the seasonal pattern that is taken away, or NULL

# What a cycle's weight in the seasonal pattern is multiplied by with each further cycle.
season_memories <- c(1, 0.75, 0.5)

# Gives the columns a mean of 0 and unit size, after taking their logs if asked to.
series_scale <- function(values, is_log) {
  values <- values[stats::complete.cases(values), , drop = FALSE]
  scale <- list(is_log = is_log, center = 0, size = 1)
  if (is_log) {
    scale$shift <- apply(values, 2L, function(column) new_scale("log", column)$shift)
    # A path that reaches zero has no log.
    scale$least <- (apply(values, 2L, min) + scale$shift) / 10
  }
  summary <- column_spreads(numeric_sample(to_scale(values, scale)))
  replace(scale, c("center", "size"),
          list(summary$medians, summary$spreads + (summary$spreads == 0)))
}

to_scale <- function(values, scale) {
  if (is.null(scale)) {
    return(values)
  }
  if (scale$is_log) {
    values <- log(pmax(shift_columns(values, scale$shift), down_columns(scale$least, values)))
  }
  (values - rep(scale$center, each = nrow(values))) / rep(scale$size, each = nrow(values))
}

from_scale <- function(values, scale) {
  values <- shift_columns(scale_columns(values, scale$size), scale$center)
  if (scale$is_log) shift_columns(exp(values), -scale$shift) else values
}

scale_treatments <- function(scale, seasons) {
  grid <- expand.grid(memory = season_memories, period = seasons)
  c(list(list(scale = scale)),
    .mapply(function(...) list(scale = scale, ...), grid, NULL))
}

# The seasonal pattern of one trajectory's `values`, which are on the treatment's scale, and that of
# so many steps `ahead`.
treatment_pattern <- function(treatment, values, ahead = 0L) {
  if (is.null(treatment[["period"]])) {
    return(matrix(0, nrow(values) + ahead, ncol(values)))
  }
  matrix(apply(values, 2L, seasonal_pattern, treatment$period, treatment$memory, ahead),
         ncol = ncol(values))
}

# The treated `series`, and the `pattern` that it has lost.
treat_series <- function(series, treatment) {
  values <- without_wild_values(to_scale(series$values, treatment$scale))
  pattern <- array(0, dim(values))
  runs <- whole_trajectories(series)
  for (i in which(runs$lengths >= 2L * treatment[["period"]] %||% Inf)) {
    rows <- seq(runs$first[i], length.out = runs$lengths[i])
    pattern[rows, ] <- treatment_pattern(treatment, values[rows, , drop = FALSE])
  }
  list(series = with_values(series, values - pattern), pattern = pattern)
}

# In robust standard deviations: for any value, and for one of a few that stand alone.
wild_deviations <- c(any = 100, lone = 20)

# A code for "missing" would otherwise shift every forecast. `values` are of unit size.
without_wild_values <- function(values) {
  for (j in which(colSums(abs(values) > wild_deviations[["lone"]], na.rm = TRUE) > 0)) {
    column <- values[, j]
    is_lone <- column != clamp(column, tame_limits(column[!is.na(column)]))
    values[which(abs(column) > wild_deviations[ifelse(is_lone, "lone", "any")]), j] <- NA
  }
  values
}
