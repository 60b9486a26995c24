"""Reading of large text files in blocks of lines."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from methprog.io.files import open_input
from methprog.io.sheets import read_lines

BLOCK_CHARACTERS = 2**22


def iter_line_blocks(path: Path) -> Iterator[tuple[int, pa.Array]]:
    """Yield (1-based number of the first line, lines) for each block of the file at `path`."""
    line_number = 1
    with open_input(path) as stream:
        for text in read_lines(stream, path, block=BLOCK_CHARACTERS):
            lines = pc.split_pattern(pa.array([text.removesuffix("\n")], pa.string()), "\n").flatten()
            yield line_number, lines
            line_number += len(lines)
