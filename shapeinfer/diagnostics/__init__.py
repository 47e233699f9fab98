"""Says what is wrong and why: causes are traced, worded as findings, and rendered."""

from shapeinfer.diagnostics.analysis import Analysis
from shapeinfer.diagnostics.diagnosing import diagnose, reported
from shapeinfer.diagnostics.escaping import printable
from shapeinfer.diagnostics.findings import (
    ConflictError,
    Finding,
    denied,
    finding_of,
    show,
    status_of,
)
from shapeinfer.diagnostics.remarks import Remark

__all__ = [
    "Analysis", "ConflictError", "Finding", "Remark", "denied", "diagnose", "finding_of",
    "printable", "reported", "show", "status_of",
]  # fmt: skip
