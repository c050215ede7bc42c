"""A token estimate that needs no tokenizer."""

from turnrail.core.messages import Attachment

_IMAGE_TOKENS = 1_000
_BYTES_PER_PDF_TOKEN = 100


def estimate_tokens(text: str) -> int:
    """About four ASCII characters to a token, and a whole token for each CJK character."""
    if text.isascii():
        return (len(text) + 3) // 4
    # A CJK character takes two more UTF-8 bytes than an ASCII one; other alphabets take one more.
    extra_bytes = len(text.encode(errors="replace")) - len(text)
    return (2 * len(text) + 3 * extra_bytes + 7) // 8


def attachment_tokens(attachment: Attachment) -> int:
    # Providers price images and PDFs by rules of their own. A wrong guess ends in the overflow ladder.
    if attachment.media_type.startswith("image/"):
        return _IMAGE_TOKENS
    if attachment.media_type.startswith("text/") or attachment.media_type == "application/json":
        return attachment.size // 4
    return min(attachment.size // _BYTES_PER_PDF_TOKEN, 20 * _IMAGE_TOKENS)
