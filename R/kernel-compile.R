# The postfix program that the engine runs (src/kernel.h), for samples with these `columns`.
#
# Moving the origin of a linear or energy kernel adds a function of x and a function of y. Centred
# fits and distances between embeddings cannot see that, so they give an `origin` inside the data
# and lose no digits to a large offset.
compile_kernel <- function(kernel, columns, origin = NULL) {
  if (is_leaf(kernel) && !is.null(kernel[["rough"]])) {
    return(compile_kernel(as_sum(kernel), columns, origin))
  }
  if (is_leaf(kernel)) {
    return(list(compile_leaf(kernel, columns, origin)))
  }
  if (kernel$family == "product") origin <- NULL
  c(
    do.call(c, lapply(kernel$parts, compile_kernel, columns, origin)),
    list(list(step = kernel$family, scale = kernel[["scale"]]))
  )
}

# An observed point, so that subtracting it from its neighbours is exact, and one near the middle.
origin_in <- function(kernel, values) {
  if (!any(vapply(kernel_leaves(kernel), has_origin, NA))) {
    return(NULL)
  }
  rows <- values[spread_rows(nrow(values), 101L), , drop = FALSE]
  rows[] <- rows[order(col(rows), rows)]
  rows[ceiling(nrow(rows) / 2), ]
}

has_origin <- function(leaf) {
  leaf$family %in% c("linear", "energy")
}

compile_leaf <- function(leaf, columns, origin = NULL) {
  positions <- leaf_positions(leaf, columns)
  columns <- columns_at(columns, positions)
  if (leaf$family == "custom") {
    return(list(step = "leaf", metric = "custom", fun = leaf$fun, positions = positions,
                columns = columns))
  }
  coordinates <- leaf_coordinates(leaf, columns, if (has_origin(leaf)) origin[positions])
  bandwidth <- per_column(leaf[["bandwidth"]] %||% 1, columns, "bandwidth")
  formula <- leaf_formula(leaf)
  bandwidth <- bandwidth[coordinates$source]
  # Different levels are as far apart as their indicators.
  powers <- ifelse(coordinates$kind == coordinate_kinds[["code"]], metric_power(formula), 1)
  step <- c(
    list(step = "leaf", column = positions[coordinates$source], kind = coordinates$kind,
         parameter = coordinates$parameter,
         weight = pmin(coordinates$radius / bandwidth^powers, .Machine$double.xmax)),
    formula
  )
  if (is_learnt(leaf)) with_learnt_coordinates(step, leaf, columns, bandwidth) else step
}

metric_power <- function(step) {
  1 + (step$metric == "squared")
}

leaf_formula <- function(leaf) {
  squared <- function(profile) list(metric = "squared", profile = profile)
  switch(leaf$family,
    gaussian = ,
    periodic = squared("gaussian"),
    laplace = switch(leaf$distance,
      euclidean = squared("matern_12"),
      manhattan = list(metric = "manhattan", profile = "decay")
    ),
    matern = squared(paste0("matern_", 2 * leaf$nu, "2")),
    imq = squared("imq"),
    energy = squared("energy"),
    delta = list(metric = "manhattan", profile = "equal"),
    linear = list(metric = "dot", profile = "identity"),
    polynomial = c(list(metric = "dot", profile = "power"), leaf[c("degree", "offset")]),
    abort_malformed("family")
  )
}

# In the order of coordinate_kind in src/kernel.h.
coordinate_kinds <- c(value = 1L, indicator = 2L, cosine = 3L, sine = 4L, direction = 5L,
                      code = 6L)

leaf_coordinates <- function(leaf, columns, origin) {
  count <- length(columns$units)
  is_factor <- is_factor_column(columns)
  if (leaf$family == "periodic") {
    if (any(is_factor)) {
      abort("A periodic {.arg kernel} cannot take a factor. Leave it out with {.arg columns}.",
            kind = "kernel")
    }
    # On a circle of circumference p, the chord between two points is (p / pi) sin(pi d / p).
    period <- rep(per_column(leaf$period, columns, "period"), each = 2L)
    return(list(source = rep(seq_len(count), each = 2L), parameter = period,
                kind = rep(coordinate_kinds[c("cosine", "sine")], count),
                radius = period / (2 * pi)))
  }
  if ("bandwidth" %in% names(leaf)) {
    source <- order(is_factor)
    return(list(source = source, parameter = numeric(count), radius = 1 + is_factor[source],
                kind = unname(coordinate_kinds[ifelse(is_factor[source], "code", "value")])))
  }
  # Equality can be read off the codes.
  expand <- is_factor & leaf$family != "delta"
  widths <- ifelse(expand, lengths(columns$levels), 1L)
  source <- rep(seq_len(count), widths)
  # In the order of their labels, so that not even rounding depends on that of the levels.
  codes <- rep(1L, length(source))
  codes[expand[source]] <- unlist(lapply(columns$levels[expand], label_order))
  list(
    source = source,
    parameter = as.double(ifelse(expand[source], codes, origin[source] %||% 0)),
    kind = ifelse(expand[source], coordinate_kinds[["indicator"]], coordinate_kinds[["value"]]),
    radius = 1
  )
}

leaf_positions <- function(leaf, columns) {
  all <- seq_along(columns$units)
  wanted <- leaf[["columns"]] %||% all
  positions <- match(wanted, if (is.character(wanted)) columns$names else all)
  if (anyNA(positions)) {
    abort("The kernel's {.arg columns} are not all in the data: no column",
          "{first_few(wanted[is.na(positions)])}.", kind = "kernel")
  }
  positions
}

# One value for each column, matched by name where both have names.
per_column <- function(values, columns, arg) {
  count <- length(columns$units)
  if (length(values) == 1L && (is.null(names(values)) || !has_usable_names(columns$names))) {
    return(rep(unname(values), count))
  }
  if (length(values) != count) {
    abort("{.arg {arg}} has {length(values)} value{?s}, but the kernel has {count} column{?s}.",
          kind = "kernel")
  }
  if (is.null(names(values)) || !has_usable_names(columns$names)) {
    return(unname(values))
  }
  check_has_columns(names(values), columns$names, arg)
  unname(values[columns$names])
}

inner_product_steps <- function(program) {
  Filter(function(step) identical(step$metric, "dot"), program)
}

has_inner_product <- function(program) {
  length(inner_product_steps(program)) > 0L
}

# Can the program's values overflow on finite data?
is_unbounded <- function(program) {
  grows <- function(step) identical(step$profile, "energy") || step$step == "scale"
  has_inner_product(program) || any(vapply(program, grows, NA))
}
