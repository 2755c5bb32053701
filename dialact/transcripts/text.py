def decode(data: bytes, encoding: str | None = None) -> str:
    return data.decode(encoding or "utf-8-sig")
