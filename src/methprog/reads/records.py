"""The extractor's kernel, over decompressed BAM records. Every length is checked before it is used.

A coordinate is (contig index << 32) + position. Counts follow MethylDackel's rules, except for the bugs that
methyldackel.py lists.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from methprog.reads.flags import (
    DUPLICATE,
    FAILED,
    MATE_UNMAPPED,
    NOT_PRIMARY,
    PAIRED,
    PROPER,
    REVERSE,
    SECOND,
    UNMAPPED,
)

BASE_A = 1
BASE_C = 2
BASE_G = 4
BASE_T = 8
BASE_N = 15
TOP = 0
BOTTOM = 1
UNUSABLE = -1
MALFORMED_TAGS = -2
FIXED_BYTES = 36
MAX_RECORD_BYTES = 2**26
MAX_READ_BASES = 2**20
MAX_CYCLE = 512
MAX_INSERT = 2001

MORE, PAST_END, MALFORMED, UNSORTED = range(4)
# What is counted at each cytosine. "Opposite" reads come from the other strand, which has an unconverted G there.
METHYLATED, UNMETHYLATED, OPPOSITE, OPPOSITE_DIFFERS = range(4)
READS, MAPPED, DUPLICATES, USED, OTHER_BASES = range(5)


class Filters(NamedTuple):
    min_mapq: int
    min_base_quality: int
    skip_duplicates: bool
    proper_pairs_only: bool
    ignore: tuple[int, int, int, int]  # bases at the start and end of read 1, and of read 2, as sequenced


class Tallies(NamedTuple):
    reads: np.ndarray
    inserts: np.ndarray
    bias: np.ndarray  # read, cycle, (methylated, unmethylated)

    @classmethod
    def from_zeros(cls) -> "Tallies":
        return cls(np.zeros(5, np.int64), np.zeros(MAX_INSERT, np.int64), np.zeros((2, MAX_CYCLE, 2), np.int64))


@njit(cache=True, inline="always")
def _read_uint16(data: np.ndarray, cursor: int) -> int:
    return np.int64(data[np.uint64(cursor)]) | (np.int64(data[np.uint64(cursor + 1)]) << 8)  # type: ignore[return-value]


@njit(cache=True, inline="always")
def _read_int32(data: np.ndarray, cursor: int) -> int:
    return np.int64(np.int32(_read_uint16(data, cursor) | (_read_uint16(data, cursor + 2) << 16)))  # type: ignore[return-value]


@njit(cache=True, nogil=True)
def scan_records(
    data: np.ndarray,
    pending_byte_count: int,
    is_last: bool,
    limits: tuple[int, int],
    cpgs: np.ndarray,
    filters: Filters,
    counts: np.ndarray,
    tallies: Tallies,
    calls: np.ndarray,
) -> tuple[int, np.ndarray]:
    """Add the records in `data` to `counts`, which has a row for the C and one for the G of each of `cpgs`.

    A read that overlaps its mate is pending until the mate is read. Returns a status, and the bytes to prepend to the
    next `data`: the pending records, whose length is `pending_byte_count` in that call, then any incomplete record.
    """
    pending_mates = np.zeros(1 << int(np.log2(len(data) // FIXED_BYTES + 2) + 2), np.int32)  # hash table of offset + 1
    pending_slots = np.empty(len(data) // FIXED_BYTES + 1, np.int64)  # in insertion order
    pending_count = 0
    reads, inserts, bias = tallies
    cursor = 0
    status = MORE
    previous_coordinate = -1
    site = 0
    while cursor + FIXED_BYTES <= len(data):
        end = cursor + 4 + _read_int32(data, cursor)
        base_count = _read_int32(data, cursor + 20)
        tags = _get_tags_offset(data, cursor)
        if not 0 <= base_count <= MAX_READ_BASES or not tags <= end <= cursor + MAX_RECORD_BYTES:
            return MALFORMED, data[:0]
        if end > len(data):
            break
        coordinate = _read_coordinate(data, cursor + 4)
        flag = _read_uint16(data, cursor + 18)
        if coordinate < previous_coordinate:
            return UNSORTED, data[:0]
        if coordinate > limits[1]:  # a CpG just before the limit has its G at the limit
            status = PAST_END
            break
        previous_coordinate = coordinate
        record = cursor
        cursor = end
        is_tallied = record >= pending_byte_count and limits[0] <= coordinate < limits[1] and not flag & NOT_PRIMARY
        if is_tallied:
            reads[READS] += 1
            reads[MAPPED] += not flag & UNMAPPED
            reads[DUPLICATES] += flag & (UNMAPPED | DUPLICATE) == DUPLICATE
        if not _is_usable_read(flag, data[record + 13], filters) or base_count == 0:
            continue
        strand = _parse_strand(data, tags, end, flag)
        if strand == MALFORMED_TAGS:
            return MALFORMED, data[:0]
        if strand == UNUSABLE:
            continue
        if is_tallied:
            reads[USED] += 1
            if flag & PROPER and 0 < _read_int32(data, record + 32) < MAX_INSERT:
                inserts[_read_int32(data, record + 32)] += 1
        while site < len(cpgs) and cpgs[site] + 1 < coordinate:
            site += 1
        end_coordinate = coordinate + _compute_reference_span(data, record)
        if site == len(cpgs) or cpgs[site] >= end_coordinate:
            continue
        mate = -1
        mate_coordinate = _read_coordinate(data, record + 24)
        if flag & (PAIRED | MATE_UNMAPPED) == PAIRED and mate_coordinate < end_coordinate:
            slot = _find_slot(data, record, pending_mates)
            if pending_mates[slot] > 0:
                mate = pending_mates[slot] - 1
                pending_mates[slot] = -1
            elif mate_coordinate >= coordinate:
                pending_mates[slot] = record + 1
                pending_slots[pending_count] = slot
                pending_count += 1
                continue
        if not _count_fragment(data, record, strand, mate, site, cpgs, filters, counts, reads, bias, calls):
            return MALFORMED, data[:0]

    carried = np.empty(len(data) + 8, np.uint8)
    carried_count = 8
    for slot in pending_slots[:pending_count]:
        record = pending_mates[slot] - 1
        if record < 0:
            continue
        if status == MORE and not is_last and _read_coordinate(data, record + 24) >= previous_coordinate:
            for byte in data[record : record + 4 + _read_int32(data, record)]:
                carried[carried_count] = byte
                carried_count += 1
        elif not _count_fragment(
            data, record, _get_record_strand(data, record), -1, site, cpgs, filters, counts, reads, bias, calls
        ):
            return MALFORMED, data[:0]
    carried[:8].view(np.int64)[0] = carried_count - 8
    for byte in data[cursor : len(data) if status == MORE else cursor]:
        carried[carried_count] = byte
        carried_count += 1
    return status, carried[:carried_count]


@njit(cache=True, inline="always")
def _read_coordinate(data: np.ndarray, cursor: int) -> int:
    """Return the linear coordinate stored at `cursor`. Reads with no contig sort last."""
    return ((_read_int32(data, cursor) & 0x7FFFFFFF) << 32) + max(_read_int32(data, cursor + 4), 0)


@njit(cache=True, inline="always")
def _is_usable_read(flag: int, mapq: int, filters: Filters) -> bool:
    if flag & (UNMAPPED | NOT_PRIMARY | FAILED | DUPLICATE * filters.skip_duplicates) or mapq < filters.min_mapq:
        return False
    return not (filters.proper_pairs_only and flag & PAIRED and flag & (PROPER | MATE_UNMAPPED) != PROPER)


@njit(cache=True, inline="always")
def _compute_reference_span(data: np.ndarray, record: int) -> int:
    cigar = record + FIXED_BYTES + np.int64(data[record + 12])
    span = 0
    for operation_index in range(_read_uint16(data, record + 16)):
        operation = _read_int32(data, cigar + 4 * operation_index) & 0xFFFFFFFF
        span += (operation >> 4) * ((0b110001101 >> (operation & 15)) & 1)  # M, D, N, = and X use the reference
    return span


@njit(cache=True)
def _find_slot(data: np.ndarray, record: int, pending_mates: np.ndarray) -> int:
    """Return the slot of the pending record with this read name, or an empty slot. Slots are never reused."""
    length = np.int64(data[record + 12])
    name = record + FIXED_BYTES
    name_hash = np.uint64(0)
    for k in range(length):
        name_hash = name_hash * np.uint64(33) + np.uint64(data[np.uint64(name + k)])
    slot = np.int64((name_hash * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(33)) & (len(pending_mates) - 1)
    while pending_mates[slot] != 0:
        other = pending_mates[slot] - 1
        if other >= 0 and data[other + 12] == length:
            differences = 0
            for k in range(length):
                differences += data[np.uint64(name + k)] != data[np.uint64(other + FIXED_BYTES + k)]
            if differences == 0:
                break
        slot = (slot + 1) & (len(pending_mates) - 1)
    return slot  # type: ignore[return-value]


@njit(cache=True, inline="always")
def _get_tags_offset(data: np.ndarray, record: int) -> int:
    """Return the offset in `data` of the tags of the record at offset `record`."""
    base_count = _read_int32(data, record + 20)
    return int(
        record
        + FIXED_BYTES
        + np.int64(data[record + 12])
        + 4 * _read_uint16(data, record + 16)
        + (base_count + 1) // 2
        + base_count
    )


@njit(cache=True, inline="always")
def _get_record_strand(data: np.ndarray, record: int) -> int:
    tags = _get_tags_offset(data, record)
    return _parse_strand(data, tags, record + 4 + _read_int32(data, record), _read_uint16(data, record + 18))


@njit(cache=True)
def _parse_strand(data: np.ndarray, cursor: int, end: int, flag: int) -> int:
    """Return the converted strand, from XG (Bismark), YD (bwa-meth, BISCUIT), or the flag of a directional library."""
    strand = BOTTOM if (flag & REVERSE != 0) != (flag & (PAIRED | SECOND) == PAIRED | SECOND) else TOP
    while cursor < end:
        if cursor + 4 > end:
            return MALFORMED_TAGS
        first = data[cursor]
        second = data[cursor + 1]
        kind = data[cursor + 2]
        value = data[cursor + 3]
        cursor += 3
        if kind == ord("Z") or kind == ord("H"):
            while cursor < end and data[np.uint64(cursor)]:
                cursor += 1
            cursor += 1
        elif kind == ord("B"):
            if cursor + 5 > end or _get_tag_width(value) == 0 or _read_int32(data, cursor + 1) < 0:
                return MALFORMED_TAGS
            cursor += 5 + _get_tag_width(value) * _read_int32(data, cursor + 1)
        elif _get_tag_width(kind):
            cursor += _get_tag_width(kind)
        else:
            return MALFORMED_TAGS
        if first == ord("X") and second == ord("G") and kind == ord("Z") and value in (ord("C"), ord("G")):
            strand = TOP if value == ord("C") else BOTTOM
        elif first == ord("Y") and second == ord("D") and kind in (ord("Z"), ord("A")):
            strand = TOP if value == ord("f") else BOTTOM if value == ord("r") else UNUSABLE
        elif first == ord("N") and second == ord("H") and _get_tag_width(kind) and value > 1:  # a multi-mapping read
            return UNUSABLE if cursor <= end else MALFORMED_TAGS
    return strand if cursor == end else MALFORMED_TAGS


@njit(cache=True, inline="always")
def _get_tag_width(kind: int) -> int:
    if kind in (ord("A"), ord("c"), ord("C")):
        return 1
    if kind in (ord("s"), ord("S")):
        return 2
    return 4 if kind in (ord("i"), ord("I"), ord("f")) else 0


@njit(cache=True)
def _count_fragment(
    data: np.ndarray,
    record: int,
    strand: int,
    mate: int,
    site: int,
    cpgs: np.ndarray,
    filters: Filters,
    counts: np.ndarray,
    reads: np.ndarray,
    bias: np.ndarray,
    calls: np.ndarray,
) -> bool:
    """Count a read, and its earlier mate if it has one. `calls` is a buffer of (cytosine, base, quality) rows."""
    read_call_count = _decode_calls(data, record, strand, site, cpgs, filters, bias, calls, 0)
    pair_call_count = read_call_count
    mate_strand = strand
    if mate >= 0 and read_call_count >= 0:
        mate_strand = _get_record_strand(data, mate)
        pair_call_count = _decode_calls(data, mate, mate_strand, site, cpgs, filters, bias, calls, read_call_count)
    if pair_call_count < 0:
        return False
    mate_row = read_call_count
    for read_row in range(read_call_count if mate_strand == strand else 0):
        while mate_row < pair_call_count and calls[mate_row, 0] < calls[read_row, 0]:
            mate_row += 1
        if mate_row < pair_call_count and calls[mate_row, 0] == calls[read_row, 0]:
            # The fragment counts once: the base of higher quality is kept. Its quality rises if the mates agree,
            # and falls if they do not.
            better, worse = (mate_row, read_row) if calls[mate_row, 2] > calls[read_row, 2] else (read_row, mate_row)
            if calls[read_row, 1] == calls[mate_row, 1]:
                calls[better, 2] += calls[better, 2] // 5
            else:
                calls[better, 2] -= calls[better, 2] if calls[better, 1] == BASE_N else calls[worse, 2]
            calls[worse, 2] = -1
    for row in range(pair_call_count):
        cytosine = calls[row, 0]
        base = calls[row, 1]
        row_strand = strand if row < read_call_count else mate_strand
        if calls[row, 2] < filters.min_base_quality:
            continue
        unchanged, converted = (BASE_G, BASE_A) if cytosine & 1 else (BASE_C, BASE_T)
        if cytosine & 1 != row_strand:
            counts[cytosine, OPPOSITE] += 1
            counts[cytosine, OPPOSITE_DIFFERS] += base != unchanged and base != BASE_N
        elif base in (unchanged, converted):
            counts[cytosine, METHYLATED if base == unchanged else UNMETHYLATED] += 1
        else:
            reads[OTHER_BASES] += base != BASE_N
    return True


@njit(cache=True, inline="always")
def _decode_calls(
    data: np.ndarray,
    record: int,
    strand: int,
    site: int,
    cpgs: np.ndarray,
    filters: Filters,
    bias: np.ndarray,
    calls: np.ndarray,
    call_count: int,
) -> int:
    """Append the read's bases at CpGs to `calls`. Return the new row count, or -1 if the CIGAR exceeds the read."""
    coordinate = _read_coordinate(data, record + 4)
    flag = _read_uint16(data, record + 18)
    base_count = _read_int32(data, record + 20)
    cigar = record + FIXED_BYTES + np.int64(data[record + 12])
    operation_count = _read_uint16(data, record + 16)
    bases = cigar + 4 * operation_count
    qualities = bases + (base_count + 1) // 2
    read = int(flag & (PAIRED | SECOND) == PAIRED | SECOND)
    first_cycle = filters.ignore[2 * read]
    last_cycle = base_count - filters.ignore[2 * read + 1]
    while site > 0 and cpgs[site - 1] + 1 >= coordinate:
        site -= 1
    cytosine = 2 * site
    consumed_count = 0
    for operation_index in range(operation_count):
        operation = _read_int32(data, cigar + 4 * operation_index) & 0xFFFFFFFF
        length = operation >> 4
        kind = operation & 15
        consumes_read = (0b110010011 >> kind) & 1
        consumes_reference = (0b110001101 >> kind) & 1
        if consumed_count + length * consumes_read > base_count:
            return -1
        while (
            consumes_reference
            and cytosine < 2 * len(cpgs)
            and cpgs[cytosine >> 1] + (cytosine & 1) < coordinate + length
        ):
            offset = consumed_count + cpgs[cytosine >> 1] + (cytosine & 1) - coordinate
            if consumes_read and offset >= consumed_count:
                base = (data[bases + (offset >> 1)] >> (0 if offset & 1 else 4)) & 15
                cycle = base_count - 1 - offset if flag & REVERSE else offset
                quality = data[qualities + offset]
                if cytosine & 1 == strand and quality >= filters.min_base_quality and cycle < MAX_CYCLE:
                    bias[read, cycle, METHYLATED] += base == (BASE_G if strand else BASE_C)
                    bias[read, cycle, UNMETHYLATED] += base == (BASE_A if strand else BASE_T)
                if first_cycle <= cycle < last_cycle:
                    calls[call_count, 0], calls[call_count, 1], calls[call_count, 2] = cytosine, base, quality
                    call_count += 1
            cytosine += 1
        consumed_count += length * consumes_read
        coordinate += length * consumes_reference
    return call_count
