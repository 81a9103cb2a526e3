package avrobin

// Keys remembers this many keys, of at most this length.
const maxKeys, maxKeySize = 256, 128

// Keys turns the keys of maps into strings, and allocates only for those that it
// has not seen lately. The zero value is ready to use.
type Keys struct {
	known map[string]string
}

// Intern returns raw as a string that does not share its memory.
func (k *Keys) Intern(raw []byte) string {
	if key, ok := k.known[string(raw)]; ok {
		return key
	}
	if k.known == nil || len(k.known) == maxKeys {
		k.known = map[string]string{}
	}
	key := string(raw)
	if len(key) <= maxKeySize {
		k.known[key] = key
	}
	return key
}
