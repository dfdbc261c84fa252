case $PROOF_PARAMS in *seconds*) sleep 0.3 ;; esac
[ "$PROOF_ID" = X002 ] || sleep 1
echo "{\"links\": {\"tracker\": \"https://example.com/runs/$PROOF_SEED\"}}" > "$PROOF_META"
echo '{"id": 1, "correct": true}' > "$PROOF_EXAMPLES"
echo "seed $PROOF_SEED" > "$PROOF_ARTIFACTS/note.txt"
echo "{\"score\": $((PROOF_SEED != 7))}" > "$PROOF_OUTPUT"
