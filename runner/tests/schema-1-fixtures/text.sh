echo good >"$PROOF_DIRECTORY/rows"
