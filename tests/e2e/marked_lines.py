"""Finding the lines of a source that end in a comment such as `// name`."""

from harness import ROOT


def site_of(source, text):
    """`file:line` of the one line that ends with the text."""
    (number,) = [n for n, line in enumerate((ROOT / source).read_text().splitlines(), 1) if line.endswith(text)]
    return f"{source}:{number}"
