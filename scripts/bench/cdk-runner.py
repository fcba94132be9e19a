"""Serves aws-cdk-lib's kubectl handler: an event on each line of input, and what it returns on a line of output."""
import json
import os
import sys

answers = os.fdopen(os.dup(1), "w")
os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
sys.path.insert(0, sys.argv[1])

from index import handler

for line in sys.stdin:
    print(json.dumps(handler(json.loads(line), None)), file=answers, flush=True)
