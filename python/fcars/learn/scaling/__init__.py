"""Conceptual scaling: from columns of any type to Boolean attributes."""

from fcars.learn.scaling._scaler import ConceptualScaler

__all__ = ["ConceptualScaler"]
