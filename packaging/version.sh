#!/usr/bin/env bash
# Prints a version that dpkg and rpm both take, and that rises with each commit:
# 1.2.0 at the tag v1.2.0, 1.2.0+3.g1a2b3c4 three commits later, 1.3.0~rc1 at v1.3.0-rc1, and 0.0.0+57.g1a2b3c4 before any tag.
cd "$(dirname "$0")/.." || exit
if [[ ! -e .git ]] || ! commit=$(git rev-parse --short=7 HEAD 2>/dev/null); then
  echo 0.0.0
  exit
fi
tag=$(git describe --tags --match 'v[0-9]*' --abbrev=0 2>/dev/null)
since=$(git rev-list --count "${tag:+$tag..}HEAD")
version=$(tr - '~' <<<"${tag:-v0.0.0}")
git diff --quiet HEAD || dirty=.dirty
[[ $since == 0 && -z ${dirty-} ]] || version+=+$since.g$commit${dirty-}
echo "${version#v}"
