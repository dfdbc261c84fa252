echo '{"test": {"score": 0.5}}' >"$PROOF_OUTPUT"
