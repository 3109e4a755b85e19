"""Results as rows of Markdown tables."""

from dataclasses import dataclass
from typing import ClassVar

from .timing import PEER_CAP_SECONDS, Timing

MEBIBYTE = 1024 * 1024


def show_seconds(seconds: float) -> str:
    if seconds >= 10:
        return f"{seconds:.1f} s"
    if seconds >= 0.001:
        return f"{seconds * 1000:,.{0 if seconds >= 0.1 else 1}f} ms"
    return f"{seconds * 1e6:.0f} µs"


def show_timing(timing: Timing) -> str:
    if timing.capped:
        return f"over {PEER_CAP_SECONDS} s"
    return show_seconds(timing.seconds) + ("†" if len(timing.samples) == 1 else "")


def show_bytes(count: float) -> str:
    return f"{count / MEBIBYTE:,.1f} MiB" if count >= MEBIBYTE else f"{count / 1024:,.1f} KiB"


def show_ratio(ratio: float) -> str:
    return f"{ratio:.2f}x" if ratio >= 0.1 else f"{ratio * 100:.2g}%"


@dataclass(frozen=True)
class Verdict:
    result: str
    target: str
    holds: bool


def faster(ours: Timing, theirs: Timing, least: float) -> Verdict:
    ratio = theirs.seconds / ours.seconds
    result = f"{'over ' if theirs.capped else ''}{ratio:.2f}x as fast"
    return Verdict(result, f"at least {least:g}x", ratio >= least)


def within(ours: float, theirs: float, most: float) -> Verdict:
    target = f"{most:g}x" if most >= 1 else f"{most:.0%}"
    return Verdict(show_ratio(ours / theirs), f"at most {target}", ours <= theirs * most)


@dataclass(frozen=True)
class Comparison:
    HEADER: ClassVar = ("Job", "relicfs", "Against", "Result", "Target", "Holds")
    job: str
    ours: Timing | str
    against: str
    verdict: Verdict

    def cells(self) -> tuple[str, ...]:
        holds = "yes" if self.verdict.holds else "**no**"
        ours = show_timing(self.ours) if isinstance(self.ours, Timing) else self.ours
        return self.job, ours, self.against, self.verdict.result, self.verdict.target, holds


@dataclass(frozen=True)
class Cost:
    HEADER: ClassVar = ("Job", "Input", "Files", "Time", "Per file")
    job: str
    source: str
    file_count: int
    timing: Timing

    def cells(self) -> tuple[str, ...]:
        each = show_seconds(self.timing.seconds / self.file_count)
        return self.job, self.source, f"{self.file_count:,}", show_timing(self.timing), each


Row = Comparison | Cost


def time_within(job: str, ours: Timing, other: str, theirs: Timing, most: float) -> Comparison:
    verdict = within(ours.seconds, theirs.seconds, most)
    return Comparison(job, ours, f"{other} {show_timing(theirs)}", verdict)


def bytes_within(job: str, ours: float, other: str, theirs: float, most: float) -> Comparison:
    verdict = within(ours, theirs, most)
    return Comparison(job, show_bytes(ours), f"{other} {show_bytes(theirs)}", verdict)


def memory_within(job: str, peak_bytes: int, cache_bytes: int) -> Comparison:
    allowed = cache_bytes + 64 * MEBIBYTE
    return bytes_within(f"{job}, peak memory", peak_bytes, "cache + 64 MiB =", allowed, 1)


def against_other_build(rows: list[Row]) -> list[Row]:
    """Those of the rows on which the other build had its turns."""
    compared: list[Row] = []
    for row in rows:
        if isinstance(row, Cost):
            job, ours = f"{row.job}, {row.source}, files: {row.file_count:,}", row.timing
        elif isinstance(row.ours, Timing):
            job, ours = row.job, row.ours
        else:
            continue
        if ours.other_build_failed:
            compared.append(Comparison(job, ours, "other build", Verdict("it failed", "", False)))
        elif ours.of_other_build:
            compared.append(time_within(job, ours, "other build", Timing(ours.of_other_build), 1.1))
    return compared


def tables(rows: list[Row]) -> str:
    """One table for each kind of row."""
    blocks = []
    for header in dict.fromkeys(row.HEADER for row in rows):
        lines = [header, ("---",) * len(header)]
        lines += [row.cells() for row in rows if row.HEADER == header]
        escaped = ([cell.replace("|", "\\|") for cell in line] for line in lines)
        blocks.append("\n".join(f"| {' | '.join(line)} |" for line in escaped))
    return "\n\n".join(blocks)
