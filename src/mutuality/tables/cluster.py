"""Runs tiles on the caller's Dask cluster."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any

from mutuality.arrays import Integers
from mutuality.parallel import Workers, serial_blas
from mutuality.progress import Tick, unwatched
from mutuality.settings import import_extra
from mutuality.tables.tiles import Block, Cells, Question, Tile

_ATTEMPTS = 3  # in a row, that may finish no tile


def run_on_cluster(
    client: Any, measure: Callable[[Tile, Workers, Tick], Cells], tiles: list[Tile], tick: Tick
) -> list[Cells]:
    """Blocks are sent once. They die with their worker, so unfinished tiles are sent again."""
    distributed = import_extra("distributed", "dask")
    if not isinstance(client, distributed.Client):
        raise TypeError(f"client must be a dask.distributed.Client, not {client!r}")
    found: dict[int, Cells] = {}
    failures = 0
    while pending := {i: tile for i, tile in enumerate(tiles) if i not in found}:
        if failures == _ATTEMPTS:
            raise ConnectionError(
                f"the cluster's workers keep dying, with {len(pending)} tiles left"
            )
        failures += 1
        parts = {id(part): part for tile in pending.values() for part in tile[:3]}
        scattered = client.scatter(list(parts.values()), hash=False)
        sent = dict(zip(parts, scattered, strict=True))
        futures = {
            client.submit(
                _measure, measure, *(sent[id(part)] for part in tile[:3]), tile.pairs, pure=False
            ): index
            for index, tile in pending.items()
        }
        try:
            for future in distributed.as_completed(futures):
                try:
                    found[futures[future]] = cells = future.result()
                except (CancelledError, distributed.KilledWorker):
                    continue
                failures = 0
                tick(len(cells))
        finally:
            client.cancel([*futures, *scattered])
    return [found[index] for index in range(len(tiles))]


def _measure(
    measure: Callable[[Tile, Workers, Tick], Cells],
    question: Question,
    rows: Block,
    columns: Block,
    pairs: Integers,
) -> Cells:
    with serial_blas:
        return measure(Tile(question, rows, columns, pairs), Workers(1), unwatched)
