"""A pydicom decoder plugin for what Pillow cannot read: JPEG-LS, and lossless and 12-bit JPEG.

pydicom's own choices are GDCM, which aborts the process on a damaged slice, a GPL library, and
pyjpegls, which needs a compiler. The names here are pydicom's plugin interface.
"""

from typing import Any

import imagecodecs
from pydicom.pixels import get_decoder
from pydicom.uid import JPEGExtended12Bit, JPEGLossless, JPEGLosslessSV1, JPEGLSTransferSyntaxes

PLUGIN = "segssm"
DECODER_DEPENDENCIES = dict.fromkeys(
    (JPEGExtended12Bit, JPEGLossless, JPEGLosslessSV1, *JPEGLSTransferSyntaxes), ("imagecodecs",)
)


def is_available(uid: str) -> bool:
    return uid in DECODER_DEPENDENCIES


def decode_frame(source: bytes, runner: Any) -> bytes:
    # libjpeg fills in a missing end without complaint.
    if b"\xff\xd9" not in source[-16:]:
        raise ValueError("its JPEG data is cut short")
    if runner.transfer_syntax in JPEGLSTransferSyntaxes:
        values = imagecodecs.jpegls_decode(source)
    else:
        # DICOM's header says what the colours are, and pydicom converts them.
        space = "RGB" if runner.samples_per_pixel == 3 else None
        values = imagecodecs.jpeg8_decode(source, colorspace=space, outcolorspace=space)
    runner.set_option("planar_configuration", 0)
    return values.astype(f"<u{runner.bits_allocated // 8}", copy=False).tobytes()


for _syntax in DECODER_DEPENDENCIES:
    get_decoder(_syntax).add_plugin(PLUGIN, (__name__, decode_frame.__name__))
