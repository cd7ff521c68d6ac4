# Usage: Rscript peers.R PEER FILE ROWS COLUMNS DRAWS. Prints the seconds taken on each draw.
arguments <- commandArgs(trailingOnly = TRUE)
rows <- as.integer(arguments[3])
columns <- as.integer(arguments[4])
draws <- as.integer(arguments[5])
data <- array(readBin(arguments[2], "double", rows * columns * draws), c(rows, columns, draws))
suppressMessages(library(arguments[1], character.only = TRUE))
estimate <- switch(arguments[1],
  parmigene = function(points, x, y) if (columns > 2) knnmi.all(t(points), k = 4) else knnmi(x, y, k = 4),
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
