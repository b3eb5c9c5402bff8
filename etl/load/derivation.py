"""Lets a task on any machine make the deriver that the manifest describes."""

from dataclasses import dataclass, field
from functools import lru_cache

from etl.derive.deriver import Deriver
from etl.engine import worker
from etl.engine.base import Engine
from etl.rules import Rules
from etl.storage.manifest import Manifest


@dataclass(frozen=True)
class Derivation:
    rules: str
    """As JSON."""
    site_domain: str | None
    data_versions: str
    mask_secret: str = field(default="", repr=False)

    @classmethod
    def of(cls, manifest: Manifest, engine: Engine, mask_secret: str) -> "Derivation":
        for path in manifest.rules.databases.values():
            engine.ship(path)
        rules = manifest.rules.model_dump_json()
        return cls(rules, manifest.site_domain, str(manifest.data_versions), mask_secret)


@lru_cache(maxsize=1)
def deriver(derivation: Derivation) -> Deriver:
    """A worker keeps its deriver, with all that it has looked up, from one task to the next."""
    rules = Rules.model_validate_json(derivation.rules)
    rules = rules.model_copy(update={n: worker.shipped(it) for n, it in rules.databases.items()})
    return Deriver(rules, derivation.site_domain, derivation.mask_secret)
