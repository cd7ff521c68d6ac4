# Usage: Rscript peers.R PEER FILE ROWS DRAWS. Prints the seconds taken on each two-column draw.
arguments <- commandArgs(trailingOnly = TRUE)
rows <- as.integer(arguments[3])
draws <- as.integer(arguments[4])
data <- array(readBin(arguments[2], "double", 2 * rows * draws), c(rows, 2, draws))
suppressMessages(library(arguments[1], character.only = TRUE))
estimate <- switch(arguments[1],
  parmigene = function(points, x, y) knnmi(x, y, k = 4),
  robustbase = function(points, x, y) covMcd(points)
)
for (draw in seq_len(draws)) {
  points <- data[, , draw]
  x <- points[, 1]
  y <- points[, 2]
  start <- Sys.time()
  estimate(points, x, y)
  cat(as.numeric(Sys.time() - start, units = "secs"), "\n")
}
