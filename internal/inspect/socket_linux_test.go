package inspect

import (
	"crypto/rand"
	"errors"
	"testing"

	"flumetail/internal/testkit"
)

func TestAgentThatStopsBeforeItAnswersIsNotRunning(t *testing.T) {
	address := "@" + rand.Text()
	l, err := listen(address)
	testkit.Must(t, err)
	waiting, err := dial(address)
	testkit.Must(t, err)
	testkit.Must(t, l.Close())
	if _, err := receive(waiting); !errors.Is(err, ErrNotRunning) {
		t.Fatal(err)
	}
}
