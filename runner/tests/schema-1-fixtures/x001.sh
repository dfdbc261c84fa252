model=${PROOF_NEEDS#*'"model":"'}
echo "{\"score\": $(cat "${model%%'"'*}/weights")}" >"$PROOF_OUTPUT"
mkdir "$PROOF_ARTIFACTS/wrong"
echo 'not good,positive' >"$PROOF_ARTIFACTS/wrong/rows.csv"
echo '3 of 4 rows are wrong'
echo 'the test set is small' >&2
