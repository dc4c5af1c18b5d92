"""The composer, which plans a narrative from the evidence sheet and words it by templates, with no language model."""

from investigations.reports.composer.draft import compose, plan
from investigations.reports.composer.statements import Paragraph, Slot, SlotKind, Statement, Topic, fill

__all__ = ["Paragraph", "Slot", "SlotKind", "Statement", "Topic", "compose", "fill", "plan"]
