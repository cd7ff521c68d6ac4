"""Series in time: `clock` says when each row was, and lines rows up across lags."""
