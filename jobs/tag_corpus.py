#!/usr/bin/env python3
"""Tags a corpus of articles. Takes the options of `litstack tag-corpus`."""

import sys

from stack.cli import main

if __name__ == "__main__":
    main(["tag-corpus", *sys.argv[1:]])
