"""What a program computes with: values, operations, limits and the library."""
