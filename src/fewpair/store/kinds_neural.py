KINDS: dict[str, str] = {}
