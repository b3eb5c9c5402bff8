"""What one run did with each file and each line."""

from dataclasses import dataclass, field

from etl.events import KINDS

KIND_LABELS = {
    "bot": "Bots",
    "error": "Errors",
    "redirect": "Redirects",
    "asset": "Assets",
    "other": "Other",
}


@dataclass
class Accounting:
    files: list[dict[str, str | int]] = field(default_factory=list)
    """Those that were loaded."""
    refused: dict[str, str] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)
    days: list[str] = field(default_factory=list)
    """Those that gained events."""
    kinds: dict[str, int] = field(default_factory=lambda: {k: 0 for k in KINDS if k != "ignored"})
    rejects: int = 0
    blank_lines: int = 0
    """Lines that are neither events nor rejects."""
    chatter: int = 0
    """Of those, a server's other messages."""
    withheld: int = 0
    """Of the same, requests of erased people or of expired days."""
    disguised: dict[str, int] = field(default_factory=dict)
    """By reason: all the page views of `days` that were judged to be bots'."""
    newly_disguised: int = 0
    """How many of those the run added."""

    @property
    def lines(self) -> int:
        return sum(self.kinds.values()) + self.rejects + self.blank_lines

    def as_text(self, had_problems: bool) -> str:
        """How the lines became page views."""
        if not self.lines:
            return "No lines were loaded." if had_problems else "Nothing new to load."
        counts = {"Lines read": self.lines, "  Rejected": self.rejects}
        others = {
            "  Blank or comment": self.blank_lines - self.chatter - self.withheld,
            "  Server messages": self.chatter,
            "  Erased or expired": self.withheld,
        }
        counts |= {label: count for label, count in others.items() if count > 0}
        counts |= {f"  {label}": self.kinds[kind] for kind, label in KIND_LABELS.items()}
        # A verdict can take earlier lines too, and these rows are about the new ones.
        taken = min(max(self.newly_disguised, 0), self.kinds["page_view"])
        last = {"  Ignored": self.kinds.get("ignored", 0), "  Disguised bots": taken}
        counts |= {label: count for label, count in last.items() if count}
        counts["  Page views"] = self.kinds["page_view"] - taken
        text = _rows(counts)
        if self.disguised:
            reasons = {f"  {reason}": count for reason, count in self.disguised.items()}
            text += f"\n\nDisguised bots' page views on these days, by reason\n{_rows(reasons)}"
        return text

    def as_record(self) -> dict[str, object]:
        return {
            "files": {"loaded": self.files, "refused": self.refused, "skipped": self.skipped},
            "days": self.days,
            "server_messages": self.chatter,
            "withheld": self.withheld,
            "disguised_bots": self.disguised,
            "counts": {
                "lines": self.lines,
                "kinds": self.kinds,
                "rejects": self.rejects,
                "blank_lines": self.blank_lines,
            },
        }


def _rows(counts: dict[str, int]) -> str:
    return "\n".join(f"{label:<20}{count:>14,}" for label, count in counts.items())
