#!/usr/bin/env python3
"""Embeds and indexes the blocks. Takes the options of `litstack index`."""

import sys

from stack.cli import main

if __name__ == "__main__":
    main(["index", *sys.argv[1:]])
