#!/usr/bin/env python3
"""Downloads open-access articles, or with --all mirrors PMC. Takes the options of `litstack fetch`."""

import sys

from stack.cli import main

if __name__ == "__main__":
    main(["fetch", *sys.argv[1:]])
