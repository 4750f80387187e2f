#!/usr/bin/env python3
"""Cross-validates and trains the discourse tagger. Takes the options of `litstack train-tagger`."""

import sys

from stack.cli import main

if __name__ == "__main__":
    main(["train-tagger", *sys.argv[1:]])
