cat data/*.jsonl >>"$PROOF_EXAMPLES"
