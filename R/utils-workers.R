# Where the chunks of a stream are worked on: here, or on the workers of the user's future::plan().

# A partial application is a function with its last arguments. Unlike a closure it holds nothing
# else, so it is cheap to send.
partial <- function(fun, ...) {
  list(fun = fun, args = list(...))
}

call_partial <- function(partial, ...) {
  do.call(function(...) partial$fun(...), c(list(...), partial$args), quote = TRUE)
}

# Folds the results of the partial `job` on each chunk, in order. NULL results are skipped.
fold_stream <- function(chunks, job, combine, label, control) {
  uses_workers <- !is.null(chunks[[1L]]$label) && requireNamespace("future", quietly = TRUE) &&
    !inherits(future::plan("list")[[1L]], "sequential")
  result_of <- if (uses_workers) {
    remote_results(chunks, job)
  } else {
    function(i) {
      # R lets garbage grow with the data that it holds. A young collection costs a millisecond.
      if (i %% 4L == 0L) gc(FALSE, full = FALSE)
      call_partial(job, chunks[[i]])
    }
  }
  fold_steps(length(chunks), result_of, skipping_null(combine), label, control)
}

skipping_null <- function(combine) {
  function(a, b) if (is.null(b)) a else if (is.null(a)) b else combine(a, b)
}

# Each chunk's result, in a list.
map_stream <- function(chunks, job, label, control) {
  fold_stream(chunks, partial(listed, job), c, label, control)
}

listed <- function(chunk, job) {
  list(call_partial(job, chunk))
}

# A function that gives the results in turn. Only a few futures run ahead of it, so that results do
# not pile up here.
remote_results <- function(chunks, job) {
  needs <- user_needs(job)
  ahead <- min(2 * future::nbrOfWorkers(), 1000)
  futures <- vector("list", length(chunks))
  started <- 0L
  function(i) {
    while (started < min(i - 1 + ahead, length(chunks))) {
      started <<- started + 1L
      # Starting one future may be what reveals the death of an earlier one.
      futures[[started]] <<- on_worker(chunks[i:started],
                                       start_future(chunks[[started]], job, needs))
    }
    on.exit(futures[i] <<- list(NULL))
    on_worker(chunks[i], future::value(futures[[i]]))
  }
}

start_future <- function(chunk, job, needs) {
  # The pivots' factor may pass future's limit on what is sent by accident.
  old <- options(future.globals.maxSize = Inf)
  on.exit(options(old))
  globals <- c(list(.kembed_run = run_on_worker, .kembed_chunk = chunk, .kembed_job = job),
               needs$globals)
  future::future(quote(.kembed_run(.kembed_chunk, .kembed_job)), substitute = FALSE,
                 envir = globalenv(), globals = globals, packages = c("kembed", needs$packages),
                 seed = NULL, label = paste("kembed shard", chunk$label))
}

run_on_worker <- function(chunk, job) {
  old <- kembed_threads(1L)
  on.exit(kembed_threads(old))
  call_partial(job, chunk)
}

on_worker <- function(chunks, code) {
  call <- user_call()
  tryCatch(code, error = function(cause) {
    if (inherits(cause, "kembed_error")) stop(replace(cause, "call", list(call)))
    abort("A worker failed on shard {paste(lapply(chunks, `[[`, 'label'), collapse = ' or ')}, so",
          "there is no result: {conditionMessage(cause)}", kind = "worker", call = call)
  })
}

# The global objects and packages that the user's functions in a job refer to.
user_needs <- function(job) {
  functions <- rapply(job, list, "function", how = "unlist")
  is_users <- function(fun) !is.primitive(fun) && !isNamespace(environment(fun))
  found <- lapply(unname(Filter(is_users, functions)), function(fun) {
    future::getGlobalsAndPackages(fun, environment(fun), maxSize = Inf)
  })
  globals <- do.call(c, lapply(found, function(needs) as.list(unclass(needs$globals))))
  # Others travel in their function's own environment.
  is_global <- vapply(names(globals), exists, NA, envir = globalenv(), inherits = FALSE)
  list(globals = mget(unique(names(globals)[is_global]) %||% character(), globalenv()),
       packages = unique(unlist(lapply(found, `[[`, "packages"))))
}
