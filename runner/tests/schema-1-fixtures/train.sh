cp quality "$PROOF_DIRECTORY/weights"
echo '{"inputs": ["quality"], "versions": {"numpy": "2.3.1"}, "curves": {"fit": [2, 1]}}' >"$PROOF_META"
