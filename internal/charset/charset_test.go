package charset

import "testing"

func TestNames(t *testing.T) {
	for name, want := range map[string]string{
		"utf8": "UTF-8", "UTF_16LE": "UTF-16LE", "ISO8859_1": "ISO-8859-1", "iso8859-15": "ISO-8859-15", "Cp1252": "windows-1252",
		"gb2312": "GBK", "gb18030": "GB18030", "SJIS": "Shift_JIS", "ascii": "US-ASCII", "cp437": "IBM437",
	} {
		if got, err := Canonical(name); got != want {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, want)
		}
	}
	for name := range javaNames {
		canonical, _ := Canonical(name)
		if _, err := Lookup(canonical); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	for _, name := range []string{"", "klingon", "UTF-7"} {
		if _, err := Lookup(name); err == nil {
			t.Errorf("%q is accepted", name)
		}
	}
}

func TestLatin1IsNotWindows1252(t *testing.T) {
	enc, err := Lookup("latin1")
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := enc.NewDecoder().String("\x80\xe9"); got != "\u0080é" {
		t.Errorf("got %q", got)
	}
}
