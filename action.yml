name: cudaxc
description: >-
  Installs cudaxc and makes the kit that cudaxc.lock describes, from a pack in the job's cache.
  Later steps find cudaxc on PATH and the kit in CUDAXC_KIT.

inputs:
  wheels:
    description: The folder with cudaxc's wheels, or the path or URL of one wheel.
    required: true
  target:
    description: The target, as cudaxc.lock names it, such as jetson-orin@6.2.
    required: true
  working-directory:
    description: The folder that holds cudaxc.lock.
    required: false
    default: .

runs:
  using: composite
  steps:
    - name: Install cudaxc
      shell: bash
      env:
        WHEELS: ${{ inputs.wheels }}
      run: |
        python3 -m pip install --quiet --upgrade --no-index --find-links "$WHEELS" \
          --target "$RUNNER_TEMP/cudaxc" cudaxc
        echo "$RUNNER_TEMP/cudaxc/bin" >>"$GITHUB_PATH"

    - name: Name the pack after the program, the lock and the target
      id: pack
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        TARGET: ${{ inputs.target }}
      run: |
        digest=$(cat "$RUNNER_TEMP/cudaxc/bin/cudaxc" cudaxc.lock - <<<"$TARGET" | sha256sum)
        echo "key=cudaxc-${digest:0:32}" >>"$GITHUB_OUTPUT"
        echo "path=$RUNNER_TEMP/cudaxc-${digest:0:32}.pack" >>"$GITHUB_OUTPUT"

    - name: Restore the pack
      id: restore
      uses: actions/cache/restore@v4
      with:
        key: ${{ steps.pack.outputs.key }}
        path: ${{ steps.pack.outputs.path }}

    - name: Make the kit
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        TARGET: ${{ inputs.target }}
        PACK: ${{ steps.pack.outputs.path }}
      run: |
        kit=$PWD/.cudaxc/$TARGET
        from_pack() { cudaxc setup "$TARGET" -o "$kit" --locked --packed "$PACK"; }
        if [ ! -e "$PACK" ] || ! from_pack; then
          cudaxc setup "$TARGET" -o "$kit" --locked --no-self-test --quiet
          cudaxc pack --kit "$kit" -o "$PACK" --quiet
          # So that a job does the same whether or not the cache had the pack.
          from_pack
        fi
        echo "CUDAXC_KIT=$kit" >>"$GITHUB_ENV"

    - name: Save the pack
      if: steps.restore.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.pack.outputs.key }}
        path: ${{ steps.pack.outputs.path }}
