"""Converts format 1's classifiers."""

from collections.abc import Callable

import numpy as np

from fewpair.store.stored import Stored


def _classifier(part: Stored) -> None:
    """A model held its `earlier` model and its corrections. Each of the three becomes an expert."""
    fields = part.fields
    earlier, corrections = fields.pop("earlier", None), fields.pop("corrections", None)
    own = {name: fields.pop(name) for name in ("scorers", "weights", "bias", "familiarity", "rehearsal")}
    groups = np.eye(len(own["bias"]), dtype=bool)
    fields["experts"] = [Stored("expert", own | {"groups": groups})]
    if earlier:
        old = len(earlier.fields["labels"])
        groups[:old, :old] = True
        fields["experts"][:0] = earlier.fields["experts"]
        fields["held_out"] = earlier.fields.get("held_out")
    if corrections:
        scorer, bias, fields["corrections"] = (
            corrections.fields[name] for name in ("scorer", "bias", "classes")
        )
        own = {"scorers": [scorer], "weights": [1.0], "bias": bias, "groups": np.eye(len(bias), dtype=bool)}
        fields["experts"].append(Stored("expert", own))
    fields.setdefault("rule", Stored("decision_rule", {}))
    fields["calibration"] = _calibration(part)


def _calibration(part: Stored) -> Stored:
    """From the held-out predictions, where the model kept any, and from its `tempering`."""
    calibration = Stored("calibration", {"is_tested": np.zeros(len(part.fields["labels"]), bool)})
    if tempering := part.fields.pop("tempering", None):
        calibration.fields |= {
            "own_keys": tempering.fields["keys"],
            "temperature": tempering.fields["temperature"],
        }
    if not (held_out := part.fields.get("held_out")):
        return calibration
    rule, added = part.fields["rule"].built, len(part.fields["labels"]) - len(held_out.built.counts)
    probabilities, truth = (
        np.pad(each, [(0, 0), (0, added)]) for each in (held_out.built.probabilities, held_out.built.truth)
    )
    reported = rule.reported(probabilities)
    tested = calibration.built.tested_on(reported, rule.leading(reported), truth, np.ones(len(truth)))
    return Stored("calibration", vars(tested))


def _held_out(part: Stored) -> None:
    none = part.fields["probabilities"][:0]
    part.fields |= {"pool_keys": part.fields["keys"][:0], "reserved": none, "reserved_by_folds": none}
    part.fields["trained_truth"] = none > 0


CONVERSIONS: dict[str, Callable[[Stored], None]] = {
    "classifier": _classifier,
    "held_out_predictions": _held_out,
}
