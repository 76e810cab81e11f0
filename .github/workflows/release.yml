name: Build and release

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

env:
  GODOT_VERSION: 4.6.3
  OPENXR_VENDORS_VERSION: 5.1.0

jobs:
  test:
    runs-on: ubuntu-24.04
    # On Debian the test command sets up Godot and the rest by itself.
    container: rust:1-bookworm
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
        with:
          workspaces: . -> rust/target
      - run: rustup component add clippy rustfmt
      - run: cargo xtask test

  deny:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: EmbarkStudios/cargo-deny-action@v2

  library:
    strategy:
      matrix:
        include:
          - { name: linux, os: ubuntu-24.04, setup: pip install cargo-zigbuild==0.24.1 ziglang==0.15.2, task: package }
          - { name: windows, os: windows-2022, task: package }
          - { name: macos, os: macos-15, task: package }
          - name: android
            os: ubuntu-24.04
            setup: rustup target add aarch64-linux-android && cargo install --locked cargo-ndk
            task: android
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup update stable
      - uses: Swatinem/rust-cache@v2
        with:
          workspaces: . -> rust/target
          key: ${{ matrix.name }}
      - if: matrix.setup
        run: ${{ matrix.setup }}
      - run: cargo xtask ${{ matrix.task }}
      - uses: actions/upload-artifact@v4
        with:
          name: library-${{ matrix.name }}
          path: addons/odori/bin
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: [test, deny, library]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      - uses: actions/download-artifact@v4
        with:
          pattern: library-*
          path: addons/odori/bin
          merge-multiple: true
      - name: Package the addon
        run: |
          rustup update stable
          pip install cargo-zigbuild==0.24.1 ziglang==0.15.2
          cargo xtask package
          test -f "dist/odori-${GITHUB_REF_NAME#v}.zip"
      - name: Set up Godot
        working-directory: ${{ runner.temp }}
        run: |
          gh release download "$GODOT_VERSION-stable" --repo godotengine/godot-builds \
            --pattern '*stable_linux.x86_64.zip' --pattern '*stable_export_templates.tpz'
          unzip -q ./*linux.x86_64.zip
          unzip -q ./*.tpz
          mkdir -p ~/.local/share/godot/export_templates
          mv templates ~/.local/share/godot/export_templates/"$GODOT_VERSION.stable"
          echo "GODOT=$PWD/Godot_v$GODOT_VERSION-stable_linux.x86_64" >> "$GITHUB_ENV"
      - name: Export the desktop viewers
        run: |
          cargo xtask viewer Linux "$RUNNER_TEMP/linux/odori-viewer.x86_64"
          cargo xtask viewer Windows "$RUNNER_TEMP/windows/odori-viewer.exe"
          cargo xtask viewer macOS dist/odori-viewer-macos.zip
          for platform in linux windows; do
            unzip -j dist/odori-[0-9]*.zip '*/THIRD_PARTY.txt' '*/odori/LICENSE' -d "$RUNNER_TEMP/$platform"
            zip -j "dist/odori-viewer-$platform.zip" "$RUNNER_TEMP/$platform"/*
          done
      - name: Export the Quest viewer
        env:
          KEYSTORE: ${{ secrets.ANDROID_KEYSTORE_BASE64 }}
          GODOT_ANDROID_KEYSTORE_RELEASE_PATH: ${{ runner.temp }}/release.keystore
          GODOT_ANDROID_KEYSTORE_RELEASE_USER: odori
          GODOT_ANDROID_KEYSTORE_RELEASE_PASSWORD: ${{ secrets.ANDROID_KEYSTORE_PASSWORD || 'throwaway' }}
        run: |
          if [ -n "$KEYSTORE" ]; then
            base64 -d <<< "$KEYSTORE" > "$GODOT_ANDROID_KEYSTORE_RELEASE_PATH"
          else
            keytool -genkeypair -keystore "$GODOT_ANDROID_KEYSTORE_RELEASE_PATH" -alias odori -keyalg RSA \
              -validity 10000 -dname CN=Odori -storepass:env GODOT_ANDROID_KEYSTORE_RELEASE_PASSWORD
          fi
          gh release download "$OPENXR_VENDORS_VERSION-stable" --repo GodotVR/godot_openxr_vendors \
            --pattern godotopenxrvendorsaddon.zip --dir "$RUNNER_TEMP"
          unzip -q "$RUNNER_TEMP/godotopenxrvendorsaddon.zip" -d "$RUNNER_TEMP"
          mv "$RUNNER_TEMP/asset/addons/godotopenxrvendors" addons/
          cargo xtask viewer Quest dist/odori-viewer-quest.apk
      - run: gh release create "$GITHUB_REF_NAME" dist/*.zip dist/*.apk --generate-notes
