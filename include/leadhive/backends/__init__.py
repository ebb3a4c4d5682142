"""Runs a compiled model on the warehouse."""

from leadhive.backends.contributions import Explained, reasons
from leadhive.backends.dispatch import margins

__all__ = ["Explained", "margins", "reasons"]
