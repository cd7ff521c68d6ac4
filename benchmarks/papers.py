"""Reproduces both papers: `make papers` prints the tables of docs/papers.md and draws its plots."""

from benchmarks import dadkhah, zhu

if __name__ == "__main__":
    zhu.main()
    dadkhah.main()
