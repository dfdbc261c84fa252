#!/bin/sh
say() { echo "$1" >> "$PROOF_INPUTS"; }
say '{"inputs": ["data/train.csv", "run.log"], "listed": ["data"], "absent": ["local.cfg"]}'
say '{"created": ["data/tokens.txt"], "distributions": {"numpy": "2.3.1"}}'
echo tokens > data/tokens.txt
if [ -n "$MISS" ]; then
  say '{"inputs": ["plot.cfg"]}'
  echo '{"score": 0.25}' > "$PROOF_OUTPUT"
  exit 9
fi
echo '{"score": 0.75}' > "$PROOF_OUTPUT"
