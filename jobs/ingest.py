#!/usr/bin/env python3
"""Parses articles into citation blocks. Takes the options of `litstack ingest`."""

import sys

from stack.cli import main

if __name__ == "__main__":
    main(["ingest", *sys.argv[1:]])
