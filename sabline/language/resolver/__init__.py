"""Finds the scope of every name, and refuses what the source shows to be outside the language."""

from sabline.language.resolver.scopes import Resolution, Scope, deep_recursion, span_of
from sabline.language.resolver.walk import resolve

__all__ = ["Resolution", "Scope", "deep_recursion", "resolve", "span_of"]
