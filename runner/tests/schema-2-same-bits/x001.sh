echo '{"loaded": 1}' >> "$PROOF_SAME_BITS_ACCOUNT"
echo '{"score": 0.25}' > "$PROOF_OUTPUT"
