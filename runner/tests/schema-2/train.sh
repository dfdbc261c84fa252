cp quality "$PROOF_DIRECTORY/weights"
