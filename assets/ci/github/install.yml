- uses: actions/cache@v5
  with:
    path: ${{ runner.temp }}/revdeck
    key: revdeck-ubuntu-24.04-${{ runner.arch }}-${{ env.REVDECK_COMMIT }}
- name: Build revdeck, unless the cache has it
  run: |
    if [ ! -x "$RUNNER_TEMP/revdeck/bin/revdeck" ]; then
      cargo install --locked --root "$RUNNER_TEMP/revdeck" \
        --git "$REVDECK_SOURCE" --rev "$REVDECK_COMMIT" revdeck
    fi
    echo "$RUNNER_TEMP/revdeck/bin" >> "$GITHUB_PATH"
