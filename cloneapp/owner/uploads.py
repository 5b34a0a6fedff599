"""Turns what the owner uploads into files that are safe to serve, under names of our own."""

import io

from cloneapp.owner.editing import NotSaved

MAX_UPLOAD_MB = 10
PHOTO_NAME = "portrait.jpg"
CV_NAME = "cv.pdf"
_PHOTO_PIXELS = 512  # each side
_MAX_MEGAPIXELS = 25  # once decoded, which for a JPEG is at a smaller scale
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF")


def make_portrait(data: bytes) -> bytes:
    """Return the picture as a small square JPEG, upright and with no metadata. Raises NotSaved."""
    from PIL import Image, ImageOps  # late, to keep it out of the server's memory

    too_large = NotSaved(f"Not saved: the photo has over {_MAX_MEGAPIXELS} megapixels. Choose a smaller one.")
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as opened:
            opened.draft("RGB", (_PHOTO_PIXELS, _PHOTO_PIXELS))
            if opened.width * opened.height > _MAX_MEGAPIXELS * 1_000_000:
                raise too_large
            picture = ImageOps.exif_transpose(opened).convert("RGBA")
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError):
        raise NotSaved("Not saved: the photo is damaged, or is not a JPEG, PNG, WebP, AVIF or GIF.") from None
    side = min(_PHOTO_PIXELS, *picture.size)
    square = ImageOps.fit(picture, (side, side), centering=(0.5, 0.3))  # a face is usually above the middle
    portrait = Image.new("RGB", square.size, "white")  # a new image, so that only the pixels come along
    portrait.paste(square, mask=square)
    output = io.BytesIO()
    portrait.save(output, "JPEG", quality=86)
    return output.getvalue()


def check_pdf(data: bytes) -> bytes:
    """Return the file if it is a PDF. Raises NotSaved."""
    if not data.startswith(b"%PDF-"):
        raise NotSaved("Not saved: the CV to download must be a PDF. Export it as one.")
    return data
