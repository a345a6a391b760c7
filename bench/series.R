# Real time series from R's own data sets and from astsa.
#
# The defaults were developed on the first two groups. The last two were fixed beforehand, by
# dealing out one alphabetical list in turn, and the set-aside one is only ever reported.
listed_series <- c(
  "datasets::AirPassengers", "datasets::austres", "astsa::birth", "datasets::BJsales",
  "astsa::chicken", "astsa::cmort", "datasets::discoveries", "astsa::flu", "astsa::gnp",
  "datasets::JohnsonJohnson", "datasets::LakeHuron", "datasets::ldeaths", "datasets::lh",
  "datasets::nhtemp", "datasets::Nile", "astsa::oil", "astsa::part", "datasets::presidents",
  "astsa::prodn", "astsa::rec", "astsa::salmon", "astsa::soi", "astsa::star",
  "datasets::sunspot.year", "astsa::tempr", "datasets::treering", "datasets::UKDriverDeaths",
  "datasets::UKgas", "astsa::unemp", "datasets::USAccDeaths", "astsa::varve", "datasets::WWWusage",
  "astsa::hor", "astsa::so2"
)
listed_series <- listed_series[order(tolower(sub(".*::", "", listed_series)), method = "radix")]

series_groups <- list(
  classic = paste0("datasets::", c("sunspot.month", "nottem", "lynx", "co2")),
  development = listed_series[c(TRUE, FALSE)],
  `set aside` = listed_series[c(FALSE, TRUE)]
)

load_series <- function(name) {
  parts <- strsplit(name, "::", fixed = TRUE)[[1L]]
  getExportedValue(parts[1L], parts[2L])
}

# A year of a seasonal series, and otherwise eight observations.
series_horizon <- function(series) {
  if (stats::frequency(series) > 1) max(round(stats::frequency(series)), 8) else 8
}
