#!/bin/sh
# Builds every archive and package, with checksums. Needs Go, tar and zip.
#
#   VERSION    default: what git describes
#   PLATFORMS  default: all, as in "linux/amd64 windows/amd64"
#   DIST       the folder to write to; default: dist
set -eu
cd "$(dirname "$0")/.."
umask 022

nfpm=github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0
: "${VERSION:=$(git describe --tags --always --dirty)}"
: "${PLATFORMS:=linux/amd64 linux/arm64 windows/amd64 darwin/amd64 darwin/arm64}"
mkdir -p "${DIST:=dist}"
dist=$(cd "$DIST" && pwd)

# A package's version must rise from one commit to the next, which a hash does not.
case $VERSION in
v[0-9]*.* | [0-9]*.*) version=$(echo "${VERSION#v}" | sed -E 's/-([0-9]+)-g/+\1.g/') ;;
*) version=0.0.0+$(git rev-list --count HEAD 2>/dev/null || echo 0).g$VERSION ;;
esac

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
out=$work/out
mkdir "$out"

for platform in $PLATFORMS; do
	os=${platform%/*} arch=${platform#*/}
	name=flumetail_${version}_${os}_$arch
	stage=$work/$name
	mkdir "$stage"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch \
		go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o "$stage/" ./cmd/flumetail
	cp -R README.md docs deploy/flume.conf deploy/prometheus/alerts.yml deploy/grafana/dashboard.json "$stage"

	if [ "$os" = windows ]; then
		cp deploy/windows/flume-ng.cmd "$stage"
		(cd "$work" && zip -qrX "$out/$name.zip" "$name")
		continue
	fi
	ln -s flumetail "$stage/flume-ng"
	if [ "$os" = linux ]; then
		cp deploy/linux/flumetail.service deploy/linux/flumetail.default "$stage"
		for format in deb rpm; do
			VERSION=$version ARCH=$arch STAGE=$stage \
				go run "$nfpm" package --config deploy/linux/nfpm.yaml --packager $format --target "$out" >/dev/null
		done
	fi
	tar -C "$work" --owner=0 --group=0 -czf "$out/$name.tar.gz" "$name"
done

sum=$(command -v sha256sum || echo "shasum -a 256")
(cd "$out" && $sum flumetail* >SHA256SUMS)
mv "$out"/* "$dist"
cat "$dist/SHA256SUMS"
