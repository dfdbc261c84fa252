name: Fetch the proofs binary
description: Puts the binary from the build job at bin/proofs
runs:
  using: composite
  steps:
    - uses: actions/download-artifact@v7
      with:
        name: proofs
        path: bin
    # Artifacts do not keep file modes.
    - run: chmod +x bin/proofs
      shell: bash
