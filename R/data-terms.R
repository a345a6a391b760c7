# What a formula's terms mean.

# Other packages give these a meaning that would be lost here without a word.
foreign_terms <- c(`|` = "random effects or strata", `||` = "random effects", strata = "strata",
                   cluster = "clusters", frailty = "random effects")

check_formula <- function(formula) {
  if (length(formula) != 3L) abort("{.arg formula} needs a response, as in {.code y ~ x}.")
  for (term in Filter(is.call, formula_pieces(formula[[3L]]))) {
    meaning <- foreign_terms[utils::tail(as.character(term[[1L]]), 1L)]
    if (!is.na(meaning)) {
      abort("{.arg formula} has the term {.code {deparse1(term)}}, and cannot take {meaning}. Name",
            "clusters in the {.arg cluster} of {.fn cme}, test within strata by {.fn cme_test},",
            "and put a logical expression inside {.fn I}.")
    }
  }
}

# What the operators of one side of a formula join, but for what it takes away.
formula_pieces <- function(side) {
  pieces <- list()
  # A formula of a thousand terms is too deep to recurse on.
  while (is.call(side) && deparse1(side[[1L]]) %in% c("+", "-", "*", ":", "/", "(", "^", "%in%")) {
    if (length(side) == 3L && !identical(side[[1L]], quote(`-`))) {
      pieces <- c(formula_pieces(side[[3L]]), pieces)
    }
    side <- side[[2L]]
  }
  c(list(side), pieces)
}

# The formula with a dot on the left made into the other columns, and without terms that hold the
# response. A dot does not stand for the columns that name a row's group or cluster.
spelt_out <- function(formula, data, call) {
  labels <- intersect(c(all.vars(call$group), if (is.name(call$cluster)) all.vars(call$cluster)),
                      names(data))
  if (identical(formula[[2L]], quote(.))) {
    others <- lapply(setdiff(names(data), c(all.vars(formula), labels)), as.name)
    if (length(others) == 0L) abort("A dot on the left needs further columns in {.arg data}.")
    formula[[2L]] <- if (length(others) == 1L) others[[1L]] else as.call(c(quote(cbind), others))
  }
  repeats <- any(vapply(formula_pieces(formula[[3L]]), identical, NA, formula[[2L]]))
  if (!repeats && !(length(labels) > 0L && "." %in% all.vars(formula))) {
    return(formula)
  }
  terms <- with_context(stats::terms(formula, data = data[!names(data) %in% labels]),
                        "Cannot evaluate `formula`")
  formula <- stats::formula(terms)
  if (repeats) {
    warn("The response is also on the right of {.arg formula}, where it was dropped.",
         kind = "formula")
    for (label in attr(terms, "term.labels")[attr(terms, "factors")[1L, ] > 0L]) {
      formula[[3L]] <- call("-", formula[[3L]], str2lang(label))
    }
  }
  formula
}

# cbind() would turn factors into codes, and numbers beside text into text. If a response has
# those, this is the data frame that was meant.
mixed_response <- function(response, data, env) {
  if (!is.call(response) || !identical(response[[1L]], quote(cbind))) {
    return(NULL)
  }
  parts <- as.list(response)[-1L]
  columns <- lapply(parts, eval, data, env)
  if (any(vapply(columns, function(column) is.factor(column) || is.character(column), NA))) {
    given <- names(parts) %||% character(length(parts))
    structure(columns, names = ifelse(nzchar(given), given, vapply(parts, deparse1, "")),
              class = "data.frame", row.names = .set_row_names(NROW(columns[[1L]])))
  }
}

# The variables themselves for main effects, and products of their encodings for interactions.
term_sample <- function(sample, recipe) {
  imputation <- recipe[["imputation"]]
  if (!is.null(imputation)) {
    terms <- term_sample(impute(sample, imputation), recipe[c("uses", "widths")])
    return(bind_samples(terms, missing_flags(sample, imputation)))
  }
  variable <- rep(seq_along(recipe$widths), recipe$widths)
  is_main <- colSums(recipe$uses) == 1L
  main_variables <- which(rowSums(recipe$uses[, is_main, drop = FALSE]) > 0L)
  main <- select_columns(sample, which(variable %in% main_variables))
  if (all(is_main)) {
    return(main)
  }
  encode <- function(position) one_hot(select_columns(sample, which(variable == position)))
  products <- numeric_sample(do.call(cbind, lapply(which(!is_main), function(term) {
    Reduce(row_products, lapply(which(recipe$uses[, term]), encode))
  })))
  bind_samples(main, products)
}

row_products <- function(a, b) {
  structure(row_tensor(a, b),
            dimnames = list(NULL, outer(colnames(a), colnames(b), paste, sep = ":")))
}

formula_names <- function(formula, call) {
  unique(c(all.names(formula), unlist(lapply(row_expressions(call), all.names))))
}

# An environment with only what a formula and its call name of the local objects around it, so that
# neither a saved fit nor a worker gets the rest. A worker lacks the user's global objects too.
lean_environment <- function(formula, call, without, with_global = FALSE) {
  env <- environment(formula) %||% globalenv()
  top <- topenv(env)
  lean <- new.env(parent = top)
  names <- setdiff(formula_names(formula, call), without)
  last <- if (with_global && identical(top, globalenv())) parent.env(top) else top
  while (!identical(env, last) && !identical(env, emptyenv())) {
    for (name in Filter(function(name) exists(name, env, inherits = FALSE), names)) {
      lean[[name]] <- tryCatch(get(name, env), error = function(is_missing) NULL)
    }
    names <- setdiff(names, names(lean))
    env <- parent.env(env)
  }
  if (length(lean) == 0L) top else lean
}
