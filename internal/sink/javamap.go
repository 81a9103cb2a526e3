package sink

import (
	"cmp"
	"slices"
	"unicode/utf16"

	"flumetail/avrorpc"
)

// appendJavaMap writes headers as a Java HashMap that grew from its default size
// prints itself: {k=v, k2=v2}, by hash bucket. It reorders headers.
func appendJavaMap(dst []byte, headers []avrorpc.Header) []byte {
	buckets := 16
	for len(headers) > buckets/4*3 {
		buckets *= 2
	}
	mask := uint32(buckets - 1)
	slices.SortStableFunc(headers, func(a, b avrorpc.Header) int {
		return cmp.Compare(javaHash(a.Key)&mask, javaHash(b.Key)&mask)
	})
	dst = append(dst, '{')
	for i, h := range headers {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = append(append(append(dst, h.Key...), '='), h.Value...)
	}
	return append(dst, '}')
}

func javaHash(key string) (hash uint32) {
	for _, r := range key {
		if r > 0xffff {
			high, low := utf16.EncodeRune(r)
			hash, r = 31*hash+uint32(high), low
		}
		hash = 31*hash + uint32(r)
	}
	return hash ^ hash>>16
}
