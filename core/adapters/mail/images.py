"""Of a mail's files, only real images within the limits are kept. The others leave their name and type."""

import base64
import io
import warnings

from core.shared.messages import LARGEST_IMAGE, MOST_PIXELS, Attachment

_FORMATS = {"JPEG": "image/jpeg", "MPO": "image/jpeg", "PNG": "image/png", "GIF": "image/gif", "WEBP": "image/webp"}
_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG", b"GIF8", b"RIFF")
_HEIF = (b"ftyphei", b"ftyphev", b"ftypmif1", b"ftypmsf1")
_LONGEST_SIDE = 4_096  # of a photo that is converted


def looks_like_image(content: bytes) -> bool:
    return content.startswith(_SIGNATURES) or content.startswith(_HEIF, 4)


def attachment_of(name: str, declared_type: str, content: bytes) -> Attachment:
    """The content decides, since a sender can declare anything."""
    photo = _photo(content) if len(content) <= LARGEST_IMAGE and looks_like_image(content) else None
    if photo is None:
        return Attachment(name=name, media_type=declared_type)
    return Attachment(name=name, media_type=photo[0], content_base64=base64.b64encode(photo[1]).decode())


def _photo(content: bytes) -> tuple[str, bytes] | None:
    """Its type and content, as every browser can show it."""
    from PIL import Image  # only a mail with a photo waits for these to load
    from pillow_heif import register_heif_opener

    register_heif_opener(thumbnails=False)
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(io.BytesIO(content), formats=("JPEG", "PNG", "GIF", "WEBP", "HEIF")) as image,
        ):
            if image.width * image.height > MOST_PIXELS:
                return None
            if image.format == "HEIF":
                image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
                image.convert("RGB").save(jpeg := io.BytesIO(), "JPEG", quality=85)
                return "image/jpeg", jpeg.getvalue()
            image.draft(None, (256, 256))  # a JPEG is then checked to its end at an eighth of its size
            image.load()
            return _FORMATS[image.format or ""], content
    except Exception:  # Pillow's decoders raise errors of many kinds on a damaged file
        return None
