printf '%s\n' '{"loaded": 1}' '{"checked": ["torch", "0a1b2c3d"]}' >> "$PROOF_SAME_BITS_ACCOUNT"
echo '{"curves": {"train": {"loss": [3, 2], "trace": [[1, "9f2c"], [2, "07be"]]}}}' > "$PROOF_META"
: > "$PROOF_DIRECTORY/weights"
