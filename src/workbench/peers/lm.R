# Usage: Rscript lm.R FILE RUNS. The label is the first column of the CSV file.
# Prints the seconds to read it, the median seconds of lm, and the coefficients.
arguments <- commandArgs(trailingOnly = TRUE)

timed <- function(work) {
  gc()
  started <- Sys.time()
  value <- work
  list(value = value, seconds = as.numeric(Sys.time() - started, units = "secs"))
}

# data.table reads many times faster, and a user who has it would use it.
read <- if (requireNamespace("data.table", quietly = TRUE)) data.table::fread else read.csv
rows <- timed(read(arguments[1], header = FALSE, colClasses = "numeric"))
fits <- lapply(seq_len(as.integer(arguments[2])), function(run) timed(coef(lm(V1 ~ ., rows$value))))
fit_seconds <- median(sapply(fits, function(fit) fit$seconds))
cat(sub("NA", "nan", sprintf("%.17g", c(rows$seconds, fit_seconds, fits[[1]]$value))))
