package suggest

import "testing"

func TestNearest(t *testing.T) {
	candidates := []string{"batch-size", "port", "hostname", "ssl"}
	for word, want := range map[string]string{"batchSize": "batch-size", "prot": "port", "hostnme": "hostname", "topic": "", "x": "", "": ""} {
		if got := Nearest(word, candidates); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}
