"""The manifest of a tournament. A bot keeps its entrant id, and so its stored games, while its source is unchanged."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bridge.core.config import Reference
from bridge.core.engine import Engine
from bridge.core.errors import InputError
from bridge.core.manifest import Manifest, StoredPlayer
from bridge.core.players import Player
from bridge.core.runs import RunDirectory
from bridge.players.resolver import PlayerLike, disambiguate_names, find_player, load_player, serialize_player

RULES_KEY = "the rules file"  # the stored key of the rules script in a manifest's `bots` and `files`


class Entrant(StoredPlayer):
    """A bot that has entered the tournament, with the reference by which the user named it."""

    reference: Reference


class TournamentManifest(Manifest):
    """The content of tournament.json.

    Attributes:
        entrants: Every bot that has ever entered. Its index is its entrant id.
        field: The ids of the active entrants, which appear in the standings.
    """

    entrants: list[Entrant] = []
    field: list[int] = []

    @classmethod
    def migrate_from_format_1(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """Convert the list of bots to entrants, which are all active."""
        entrants = [{"name": name, "sha256": digest, "reference": name} for name, digest in stored["bots"]]
        return stored | {
            "bots": {},
            "files": {RULES_KEY: stored["rules"] or ""},
            "entrants": entrants,
            "field": range(len(entrants)),
        }

    def register_bots(self, bots: Sequence[PlayerLike], engine: Engine, run: RunDirectory | None) -> dict[int, Player]:
        """Make `bots` the active entrants, and return their players by entrant id.

        Args:
            bots: The bots as the user named them. If empty, the active entrants stay the same.
            engine: The engine that must be able to play them.
            run: The resumed run, if any. Its stored copy replaces a bot whose file does not exist.
        """
        if bots:
            players = [self._load_bot(bot, engine, run) for bot in bots]
            references = list(map(serialize_player, bots, players, strict=True))
        else:
            active_entrants = self._list_active_entrants()
            players = [
                _load_stored_copy(entrant, engine, run) or load_player(entrant.reference, engine)
                for entrant in active_entrants
            ]
            references = [entrant.reference for entrant in active_entrants]
        self.field = []
        for reference, player in zip(references, players, strict=True):
            self._activate_entrant(Entrant(name=player.name, sha256=player.fingerprint, reference=reference))
        return dict(zip(self.field, disambiguate_names(players), strict=True))

    def _list_active_entrants(self) -> list[Entrant]:
        return [self.entrants[entrant_id] for entrant_id in self.field]

    def _activate_entrant(self, entrant: Entrant) -> None:
        """Reuse the id of an inactive entrant with the same source, or else assign a new id."""
        for entrant_id, stored_entrant in enumerate(self.entrants):
            if stored_entrant.sha256 == entrant.sha256 and entrant_id not in self.field:
                self.entrants[entrant_id] = entrant
                self.field.append(entrant_id)
                return
        self.field.append(len(self.entrants))
        self.entrants.append(entrant)

    def _load_bot(self, bot: PlayerLike, engine: Engine, run: RunDirectory | None) -> Player:
        try:
            player = find_player(bot, engine.get_builtin_files("scripts"))
        except InputError:
            for entrant in self._list_active_entrants():
                if entrant.reference == bot and (stored_copy := _load_stored_copy(entrant, engine, run)):
                    return stored_copy
            raise
        return load_player(player, engine)


def _load_stored_copy(entrant: Entrant, engine: Engine, run: RunDirectory | None) -> Player | None:
    if not run or not run.has_file(entrant.file):
        return None
    player = find_player(entrant.reference, engine.get_builtin_files("scripts"), entrant.read_source(run))
    return replace(player, name=entrant.name)
