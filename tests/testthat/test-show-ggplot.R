skip_if_not_installed("ggplot2", "3.4.0")

test_that("every plot has the same labels in ggplot2 as in base graphics", {
  withr::local_seed(1)
  for (case in plot_cases()) {
    plot <- do.call(ggplot2::autoplot, case)
    labels <- unlist(plot$labels[c("x", "y")], use.names = FALSE)
    unescaped <- function(text) gsub("\\", "", text, fixed = TRUE)
    expect_identical(setdiff(labels, unescaped(drawn_text(print(plot)))), character())
    expect_identical(setdiff(labels, unescaped(drawn_text(do.call(base::plot, case)))), character())
  }
})

test_that("a ggplot holds the fit's own numbers, dates and units", {
  fit <- cme(dist ~ speed, cars)
  band <- ggplot2::layer_data(ggplot2::autoplot(fit), 1L)
  expect_close(cbind(band$ymin, band$ymax),
               unname(predict(fit, band$x, "quantile", c(0.025, 0.975))),
               1e-12)
  days <- as.Date("2020-01-01") + 100 * 0:20
  timed <- ggplot2::autoplot(cme(days, data.frame(wait = as.difftime(sin(0:20), units = "mins"))))
  expect_identical(setdiff(c("2022", "wait \\(mins\\)"), drawn_text(print(timed))), character())
})
