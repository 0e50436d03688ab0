# Usage: Rscript models.R FILE WORK. The CSV file holds the label, the features, and last a group.
# Prints the seconds that the work takes on rows already in memory, and a figure to compare.
arguments <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(arguments[1], header = FALSE, colClasses = "numeric")
group <- rows[[ncol(rows)]]
rows <- rows[-ncol(rows)]
x <- as.matrix(rows[-1])
if (arguments[2] == "path") invisible(loadNamespace("glmnet"))

started <- Sys.time()
figure <- switch(arguments[2],
  path = sqrt(min(glmnet::cv.glmnet(x, rows$V1, foldid = 1 + group %% 10)$cvm)),
  step = AIC(step(lm(V1 ~ 1, rows), reformulate(names(rows)[-1]), direction = "both", trace = 0)),
  groups = sum(sapply(split(rows, group), function(part) coef(lm(V1 ~ ., part))[[2]])))
cat(sprintf("%.17g", c(as.numeric(Sys.time() - started, units = "secs"), figure)))
