"""An exec processor: a chunk comes in on one line, and its answers go out on one."""
import json
import sys
from decimal import Decimal


def score(item):
    if item["total"] < 0:
        return f"{item['customer']} has a negative total"  # a string rejects the item; None would filter it
    return {"risk": float(min(item["total"] / 1000, 1))}


for line in sys.stdin:
    print(json.dumps([score(item) for item in json.loads(line, parse_float=Decimal)]), flush=True)
