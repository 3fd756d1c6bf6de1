from .calls import (
    Drawing as Drawing,
    audit as audit,
    difference as difference,
    errors as errors,
    loss as loss,
    overlay as overlay,
    panel as panel,
    save as save,
    split as split,
    sweep as sweep,
)
