"""What the ending of a file's name says about it."""

from pathlib import Path

PACKINGS = (".gz", ".bz2", ".xz", ".zst")

# Formats other than delimited text. Those that have no reader in files.py are refused by name.
_ENDINGS = {
    "a Parquet file": ".parquet .pq",
    "a Feather file": ".feather .arrow .ipc",
    "a NumPy array": ".npy",
    "a workbook": ".xlsx .xlsm .xlsb .xls .ods",
    "an AnnData file": ".h5ad",
    "an HDF5 file": ".h5 .hdf .hdf5 .loom",
    "a NetCDF file": ".nc",
    "a MATLAB file": ".mat",
    "a Matrix Market file": ".mtx",
    "a NumPy archive": ".npz",
    "a Python pickle": ".pkl .pickle",
    "an R data file": ".rds .rda .rdata",
    "an SPSS file": ".sav .zsav",
    "a Stata file": ".dta",
    "a SAS file": ".sas7bdat .xpt",
    "a FITS file": ".fits",
    "an ORC file": ".orc",
    "an Avro file": ".avro",
    "a Numbers document": ".numbers",
    "a database": ".db .sqlite .sqlite3 .duckdb",
    "JSON": ".json .jsonl .ndjson",
    "XML or HTML": ".xml .html .htm",
    "a document or picture": ".pdf .docx .png .svg .jpg .jpeg",
    "a tar, 7z, RAR or LZ4 archive": ".tar .tgz .7z .rar .lz4",
}
FORMATS = {ending: name for name, endings in _ENDINGS.items() for ending in endings.split()}


def endings(path: Path) -> tuple[str, str]:
    """Of the content and of any compression: ".csv" and ".gz" for table.csv.gz."""
    last = path.suffix.lower()
    return (Path(path.stem).suffix.lower(), last) if last in (*PACKINGS, ".zip") else (last, "")
