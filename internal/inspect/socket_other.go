//go:build !linux && !windows

package inspect

import "flumetail/internal/route"

func addresses(home route.Home) []string { return []string{socketFile(home)} }

// admit leaves it to the permissions of the state folder.
func admit(conn) error { return nil }
