"""Of a mail's files, only real images within the limits are kept. The others leave their name and type."""

import base64
import io
import warnings

from core.model.message import LARGEST_IMAGE, MOST_PIXELS, Attachment

_FORMATS = {"JPEG": "image/jpeg", "MPO": "image/jpeg", "PNG": "image/png", "GIF": "image/gif", "WEBP": "image/webp"}
_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG", b"GIF8", b"RIFF")


def looks_like_image(content: bytes) -> bool:
    return content.startswith(_SIGNATURES)


def attachment_of(name: str, declared_type: str, content: bytes) -> Attachment:
    """The content decides, since a sender can declare anything."""
    media_type = _image_type(content) if len(content) <= LARGEST_IMAGE and looks_like_image(content) else None
    if media_type is None:
        return Attachment(name=name, media_type=declared_type)
    return Attachment(name=name, media_type=media_type, content_base64=base64.b64encode(content).decode())


def _image_type(content: bytes) -> str | None:
    from PIL import Image

    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(io.BytesIO(content), formats=("JPEG", "PNG", "GIF", "WEBP")) as image,
        ):
            if image.width * image.height > MOST_PIXELS:
                return None
            image.draft(None, (256, 256))  # a JPEG is then checked to its end at an eighth of its size
            image.load()
            return _FORMATS.get(image.format or "")
    except Exception:  # Pillow's decoders raise errors of many kinds on a damaged file
        return None
