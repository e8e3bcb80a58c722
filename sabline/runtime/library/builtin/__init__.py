"""One file for each built-in type, and the built-in functions. All of it is loaded before a program starts."""
