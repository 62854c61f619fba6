"""What LibreTranslate's clients ask for before they start: `/spec` and `/frontend/settings`."""

from importlib.metadata import version
from typing import Any

from fewpair.corpus.formats import TRANSLATED_SUFFIXES

# Each route's summary and its fields. Those with a question mark may be left out.
ROUTES = {
    "/translate": ("Translate text", "q source target format? alternatives? details? api_key?"),
    "/translate_file": ("Translate a file", "file source target api_key?"),
    "/detect": ("Detect the language of a text", "q api_key?"),
    "/classify": ("Label a text", "q model? explain? api_key?"),
    "/languages": ("List the languages", ""),
    "/frontend/settings": ("Tell the limits", ""),
    "/health": ("Tell that the server is up", ""),
}
TYPES = {"file": "file", "alternatives": "integer", "details": "boolean", "explain": "boolean"}


def specification() -> dict[str, Any]:
    """In Swagger 2. The title names the interface, and clients check it."""
    info = {"title": "LibreTranslate", "description": "Served by fewpair.", "version": version("fewpair")}
    paths = {
        path: {"post" if fields else "get": _operation(summary, fields.split())}
        for path, (summary, fields) in ROUTES.items()
    }
    return {"swagger": "2.0", "info": info, "consumes": ["multipart/form-data"], "paths": paths}


def frontend_settings(languages: list[dict[str, Any]], has_key: bool, char_limit: int) -> dict[str, Any]:
    """The first direction that is served is the one that a client starts with."""
    names = {each["code"]: {"code": each["code"], "name": each["name"]} for each in languages}
    first = languages[0] if languages else None
    return {
        "apiKeys": has_key,
        "keyRequired": has_key,
        "charLimit": char_limit,
        "frontendTimeout": 500,
        "suggestions": False,
        "filesTranslation": bool(languages),
        "supportedFilesFormat": TRANSLATED_SUFFIXES if languages else [],
        "language": first and {"source": names[first["code"]], "target": names[first["targets"][0]]},
    }


def _operation(summary: str, fields: list[str]) -> dict[str, Any]:
    parameters = [
        {"name": name, "in": "formData", "type": TYPES.get(name, "string"), "required": not optional}
        for name, optional, _ in (field.partition("?") for field in fields)
    ]
    responses = {"200": {"description": "The answer"}, "default": {"description": "The cause, in `error`"}}
    return {"summary": summary, "parameters": parameters, "responses": responses}
