#!/usr/bin/env python3
"""Trains the summarizer. Takes the options of `litstack train`."""

import sys

from stack.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
