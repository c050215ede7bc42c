"""Labels by path. A rule on a folder holds for every file under it."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from turnrail.retrieval.files import Source
from turnrail.retrieval.manifest import Labels

Rules = Mapping[str, Labels]


def rules_of(sources: Iterable[Source]) -> dict[str, Labels]:
    """Under each path's real name too, so that reaching a file through a link lifts no label."""
    rules: dict[str, Labels] = {}
    for each in sources:
        for path in (os.path.realpath(each.path), each.path):
            rules[path] = each.labels.over(rules.get(path))
    return rules


def updated_rules(earlier: Rules, given: Rules) -> dict[str, Labels]:
    """Only a rule with no labels at all takes a path's labels off."""
    changed = {
        path: labels.over(earlier.get(path)) if any(labels) else labels for path, labels in given.items()
    }
    return {**earlier, **changed}


def rules_over(path: str, rules: Rules) -> dict[str, Labels]:
    """The rules on a path and on the folders above it, outermost first, and then those on a link's target."""
    if not rules:
        return {}
    spellings = dict.fromkeys((path, os.path.realpath(path)))
    places = (str(place) for each in spellings for place in (*reversed(Path(each).parents), each))
    return {place: rules[place] for place in places if place in rules}


def labels_for(path: str, rules: Rules) -> Labels | None:
    """Tags and the untrusted mark add up from the folders above a file; the nearest groups win."""
    labels = None
    for rule in rules_over(path, rules).values():
        outer = labels or Labels()
        tags = tuple(sorted({*outer.tags, *rule.tags}))
        labels = Labels(tags, rule.groups or outer.groups, rule.untrusted or outer.untrusted)
    return labels
