# A field found by a partial name is a fault waiting for a new field.
withr::local_options(warnPartialMatchDollar = TRUE, .local_envir = teardown_env())
