# What cme() learns beyond bandwidths are further fields of its Matern leaf; see ?kernels. All are
# relative to `bandwidth`, so whatever scales that scales the whole kernel.

is_learnt <- function(leaf) {
  !is.null(leaf[["warp"]])
}

# The same kernel as a sum of leaves without a rough part.
as_sum <- function(leaf) {
  rough <- kernel_laplace(distance = "manhattan")
  rough[c("bandwidth", "warp")] <- list(leaf$bandwidth * leaf$rough$stretch, leaf$warp)
  share <- leaf$rough$share
  leaf$rough <- NULL
  (1 - share) * leaf + share * rough
}

# The kernel of the regression on neighbours. What the directions leave is off them, so it has none.
local_kernel <- function(leaf) {
  replace(kernel_laplace(), c("bandwidth", "warp"),
          list(leaf$bandwidth * leaf[["local"]]$stretch %||% 1, leaf$warp))
}

# Adds the leaf's warps and directions to its compiled `step`, whose coordinates have this
# `bandwidth`.
with_learnt_coordinates <- function(step, leaf, columns, bandwidth) {
  plain <- which(step$kind == coordinate_kinds[["value"]])
  own <- per_column(stats::setNames(seq_along(leaf$warp), names(leaf$warp)), columns, "warp")
  own <- own[!is_factor_column(columns)]
  is_warped <- lengths(leaf$warp[own]) > 0L
  field <- function(name) lapply(leaf$warp[own[is_warped]], `[[`, name)
  step$warps <- list(sizes = replace(numeric(length(own)), is_warped, lengths(field("from"))),
                     knots = as.double(unlist(field("from"), use.names = FALSE)),
                     heights = as.double(unlist(field("to"), use.names = FALSE)))
  if (is.null(leaf[["map"]])) {
    return(step)
  }
  map <- leaf$map[, own, drop = FALSE]
  step$loadings <- scale_columns(map, 1 / bandwidth[plain])
  step$weight[plain] <- step$weight[plain] * sqrt(pmax(1 - colSums(map^2), 0))
  added <- list(column = 1L, kind = coordinate_kinds[["direction"]], parameter = 0, weight = 1)
  step[names(added)] <- Map(function(values, one) {
    append(values, rep(one, nrow(map)), length(plain))
  }, step[names(added)], added)
  step
}

# For format().
learnt_parts <- function(leaf) {
  directions <- NROW(leaf[["map"]])
  c(if (any(lengths(leaf[["warp"]]) > 0L)) "warped",
    if (directions > 0L) cli::pluralize("{directions} direction{?s}"),
    if (!is.null(leaf[["rough"]])) "rough part", if (!is.null(leaf[["local"]])) "local part")
}

# The leaf whose distance is that of `loadings` times the numeric `columns`, unwarped.
# Factors keep their own bandwidths.
with_directions <- function(leaf, loadings, factor_bandwidths, columns) {
  numeric <- which(!is_factor_column(columns))
  names <- if (has_usable_names(columns$names)) columns$names
  sizes <- pmax(do.call(pmax, asplit(abs(loadings), 1L)), .Machine$double.xmin)
  lengths <- sizes * sqrt(colSums(scale_columns(loadings, 1 / sizes)^2))
  bandwidth <- numeric(length(columns$units))
  bandwidth[numeric] <- 1 / lengths
  bandwidth[-numeric] <- factor_bandwidths
  leaf$bandwidth <- stats::setNames(bandwidth, names)
  leaf$warp <- stats::setNames(vector("list", length(bandwidth)), names)
  leaf$map <- matrix(0, nrow(loadings), length(bandwidth), dimnames = list(NULL, names))
  leaf$map[, numeric] <- scale_columns(loadings, ifelse(lengths > 0, 1 / lengths, 0))
  leaf
}
