"""Program text to a syntax tree made of Python's own `ast` classes. The text never reaches CPython's parser.

scanner → tokens → driver (over tables that Lark builds from the grammar) → one builder function for each rule
"""

from sabline.language.parser.driver import load_tables, parse

__all__ = ["load_tables", "parse"]
