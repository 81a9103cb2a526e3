package inspect

// writable cannot tell on Windows, short of making a file.
func writable(string) error { return nil }
