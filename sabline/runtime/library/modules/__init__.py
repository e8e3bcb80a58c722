"""One file for each module, loaded when a program imports it. Each defines `MODULE`."""
