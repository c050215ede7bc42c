"""A token estimate that needs no tokenizer."""


def estimate_tokens(text: str) -> int:
    """About four ASCII characters to a token, and a whole token for each CJK character."""
    if text.isascii():
        return (len(text) + 3) // 4
    # A CJK character takes two more UTF-8 bytes than an ASCII one; other alphabets take one more.
    extra_bytes = len(text.encode(errors="replace")) - len(text)
    return (2 * len(text) + 3 * extra_bytes + 7) // 8
