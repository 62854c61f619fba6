"""Label Studio's JSON exports, which nest a text's labels among the details of its annotation."""

import json
from typing import Any

_DETAILS = ("annotation_id", "annotator", "created_at", "updated_at", "lead_time")


def flattened(records: list[Any]) -> list[Any]:
    """Each task's data, with a cell for each question that was answered. Other records are unchanged."""
    if not records or not all(isinstance(record, dict) for record in records):
        return records
    if any("annotation_id" in record for record in records):  # The form that it calls JSON-MIN
        return [
            {key: _cell(value) for key, value in record.items() if key not in _DETAILS} for record in records
        ]
    if not all(isinstance(each.get("data"), dict) and "annotations" in each for each in records):
        return records
    answers = [_answers(record["annotations"]) for record in records]
    if len({question for each in answers for question in each}) == 1:
        answers = [dict(zip(["label"], each.values(), strict=False)) for each in answers]
    return [record["data"] | each for record, each in zip(records, answers, strict=True)]


def _answers(annotations: Any) -> dict[str, Any]:
    """The choices of the last annotation that was not cancelled."""
    answers: dict[str, Any] = {}
    for annotation in annotations if isinstance(annotations, list) else ():
        match annotation:
            case {"result": [*results]} if not annotation.get("was_cancelled"):
                answers = {}
                for result in results:
                    match result:
                        case {"value": {"choices": [*_]} as value}:
                            answers[str(result.get("from_name", "label"))] = _cell(value)
    return answers


def _cell(value: Any) -> Any:
    match value:
        case {"choices": [only]}:
            return only
        case {"choices": [*several]}:
            return json.dumps(several, ensure_ascii=False)
    return value
