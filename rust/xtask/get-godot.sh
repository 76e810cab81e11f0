#!/usr/bin/env bash
# Unpacks Godot 4 (editor, export templates, software Mesa) from Debian testing into DIR.
# Stable Debian's Godot is too old and testing's needs a newer glibc, so the whole dependency closure is unpacked and
# the programs are pointed at it. The system's own packages stay as they are.
#
# Usage: get-godot.sh DIR [EXTRA_PACKAGE...]      Needs: apt with its lists updated, patchelf.
set -euo pipefail
dir=$1
shift

mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
[[ $mirror ]] || { echo "apt knows no Debian mirror; run apt-get update" >&2; exit 1; }

work=$dir/apt root=$dir/root
mkdir -p "$work"/{lists/partial,archives/partial,none} "$root" "$dir/bin"
: >"$work/status"
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror forky main" >"$work/sources.list"
apt=(apt-get -qq -oAPT::Sandbox::User="$(id -un)" -oDir::Etc::SourceList="$work/sources.list"
  -oDir::Etc::SourceParts="$work/none" -oDir::State::Lists="$work/lists" -oDir::Cache="$work"
  -oDir::State::Status="$work/status")
"${apt[@]}" update
"${apt[@]}" install -y --download-only --no-install-recommends godot godot-template-debug godot-template-release \
  libgl1 libglx-mesa0 libgl1-mesa-dri libegl1 mesa-vulkan-drivers "$@"
for deb in "$work"/archives/*.deb; do dpkg -x "$deb" "$root"; done
rm -rf "$work"

# A library's own RUNPATH would hide the program's search path from it.
find "$root/usr/lib" -maxdepth 3 -type f -name '*.so*' -not -path '*/gconv/*' | while read -r library; do
  if [[ $(patchelf --print-rpath "$library" 2>/dev/null) ]]; then patchelf --remove-rpath "$library"; fi
done
lib=$root/usr/lib/$(uname -m)-linux-gnu
search=$lib:$lib/pulseaudio:$lib/blas:$lib/lapack:$lib/libproxy:$root/usr/lib
# The editor comes last, so that its presence means that all went well.
for program in monado-service godot-template-debug godot-template-release godot; do
  [[ -f $root/usr/bin/$program ]] || continue
  cp "$root/usr/bin/$program" "$dir/bin/.new"
  patchelf --set-interpreter "$(echo "$lib"/ld-linux-*.so.?)" --force-rpath --set-rpath "$search" "$dir/bin/.new"
  mv "$dir/bin/.new" "$dir/bin/$program"
done
