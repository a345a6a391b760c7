formula_names <- function(formula, call) {
  unique(c(all.names(formula), all.names(call$subset), all.names(call$weights)))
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
