"""Units of length, as headers spell them."""

import unicodedata

_SPELLINGS = {
    1e-9: "pm picometer picometre",
    1e-7: "å angstrom ångström",
    1e-6: "nm nanometer nanometre",
    1e-3: "um μm micron micrometer micrometre",
    1.0: "mm millimeter millimetre",
    10.0: "cm centimeter centimetre",
    25.4: "in inch inche",
    1e3: "m meter metre",
}
_IN_MM = {name: size for size, names in _SPELLINGS.items() for name in names.split()}


def in_mm(unit: object) -> float | None:
    """None for what is no length, such as "pixel"."""
    name = unicodedata.normalize("NFKC", str(unit)).strip().lower()
    return _IN_MM.get(name.replace(r"\u00b5", "μ").replace(r"\u00c5", "å").removesuffix("s"))  # ImageJ's escapes.
