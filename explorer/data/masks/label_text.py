"""Labels as numbers and as text. A colour is a label too, above every 24-bit value; a grey is its level."""

import numpy as np

COLOUR = 1 << 24


def colour_labels(red: np.ndarray, green: np.ndarray, blue: np.ndarray) -> np.ndarray:
    packed = COLOUR | (red.astype(np.int32) << 16) | (green.astype(np.int32) << 8) | blue
    return np.where((red == green) & (green == blue), red, packed)


def read_label(text: str) -> int:
    """From "3" or "#ff0000". Anything else raises ValueError."""
    if text.startswith("#"):
        red, green, blue = np.frombuffer(bytes.fromhex(text[1:]), np.uint8)
        return int(colour_labels(*map(np.asarray, (red, green, blue))))
    if abs(label := int(text)) >= 2**63:
        raise ValueError
    return label


def label_text(label: float) -> str:
    return f"#{int(label) - COLOUR:06x}" if COLOUR <= label < 2 * COLOUR else f"{label:.12g}"
