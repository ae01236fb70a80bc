name: Release
on:
  push:
    tags: ["v*"]
permissions: {}
jobs:
  build:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: "22"
      - name: Build the wheel, the VSIX and the JetBrains template
        run: |
          python -m pip wheel --no-deps --wheel-dir dist .
          wheel="$PWD/dist/sergeant_lsp-${GITHUB_REF_NAME#v}-py3-none-any.whl"
          [ -f "$wheel" ] || { echo "The tag is not the package's version." >&2; exit 1; }
          python clients/jetbrains/build.py "$wheel" dist
          cd clients/vscode
          npm ci
          npm run check
          npm run package -- "$wheel"
          mv ./*.vsix ../../dist
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: dist
          if-no-files-found: error
  # Apart from the build, so that no dependency runs with a token that can write.
  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
