"""Sabline with a model: the card, the loop, `extract`, and the one tool that stands for all (docs/agents.md)."""

from sabline.agent.extract import extractor
from sabline.agent.guide import card
from sabline.agent.loop import Outcome, solve
from sabline.agent.model import Completion, Message, Model, ModelError
from sabline.agent.runner import program_tool

__all__ = ["Completion", "Message", "Model", "ModelError", "Outcome", "card", "extractor", "program_tool", "solve"]
