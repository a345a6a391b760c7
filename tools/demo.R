# Installs the package, analyses three real data sets and saves the plots in demo-output/.
# From the repository's root:
#
#   Rscript tools/demo.R
source("tools/setup.R")
install_lacking(c(MASS = "0.0"))
install_kembed()
library(kembed)

dir.create("demo-output", showWarnings = FALSE)
save_plot <- function(name, code) {
  # Only the PDF device is sure to exist.
  bitmap <- capabilities("png")
  file <- file.path("demo-output", paste0(name, if (bitmap) ".png" else ".pdf"))
  if (bitmap) png(file, 9, 4.5, units = "in", res = 120) else pdf(file, 9, 4.5)
  on.exit(dev.off())
  par(mfrow = c(1L, 2L))
  force(code)
  cat("Saved", file, "\n")
}

cat("\n== Head acceleration in simulated motorcycle crashes ==\n")
crash <- cme(accel ~ times, MASS::mcycle)
print(crash)
excess_braking <- function(accel) pmax(-accel - 50, 0)
at <- data.frame(times = c(10, 20, 30, 40))
braking <- expected_value(crash, excess_braking, at)
print(cbind(at, mean = predict(crash, at), predict(crash, at, "quantile", probs = c(0.05, 0.95)),
            `excess braking` = braking), digits = 3L)
save_plot("mcycle", {
  plot(crash, main = "Conditional quantiles")
  plot(crash, "density", newdata = at[-1L, , drop = FALSE], main = "Conditional densities")
})

cat("\n== Tooth growth under two sources of vitamin C ==\n")
kernel <- resolve_kernel(kernel_gaussian(), ToothGrowth$len)
print(kernel)
discrepancy <- function(rows) {
  groups <- split(rows$len, rows$supp)
  c(mmd = mmd(groups$OJ, groups$VC, kernel), mmd2 = mmd2(groups$OJ, groups$VC, kernel))
}
subsets <- c(list(`all doses` = ToothGrowth), split(ToothGrowth, paste("dose", ToothGrowth$dose)))
print(t(vapply(subsets, discrepancy, numeric(2L))), digits = 3L)
set.seed(1L)
print(mmd_test(len ~ supp, ToothGrowth))
print(cme_test(len ~ dose, ToothGrowth, group = supp))
save_plot("toothgrowth", for (source in c("OJ", "VC")) {
  len <- ToothGrowth$len[ToothGrowth$supp == source]
  plot(kme(len, kernel), main = source, xlim = range(ToothGrowth$len), ylim = c(0, 1))
})

cat("\n== Monthly sunspot numbers ==\n")
sun <- kedmd(sunspot.month)
print(sun)
cycle <- modes(sun, 1L)
cat(sprintf("The leading cycle takes %.1f years (95%% interval %.1f to %.1f).\n", cycle$period,
            cycle$period_lwr, cycle$period_upr))
save_plot("sunspots", {
  plot(sun, main = "Spectrum")
  plot(sun, "forecast", n.ahead = 132L, main = "The next eleven years")
})
