package checkpoint

import (
	"bytes"
	"slices"
	"testing"
	"time"
)

func FuzzState(f *testing.F) {
	f.Add([]byte(`{"version":1,"serial":"S","groups":["f1"],"records":2,"removed":[7]}
{"key":1,"id":{"Device":1,"Number":2},"name":"/a.log","matched":true,"offset":4,"size":9,"head":"0-4:0000abcd","tail":"0-4:0000abcd"}
{"key":2,"name":"\"/b\\xff.log\"","path":"/b.1.gz","role":"ignored","gzip":30}`))
	f.Add([]byte(`{"version":2,"records":"many"}`))
	f.Add([]byte(`{"version":1,"records":1}{"name":"/a","head":"9-2:0"}`))
	f.Add([]byte(`{"version":1,"records":1}{"name":"\"\""}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		head, records, err := decodeState(bytes.NewReader(text))
		if err != nil {
			return
		}
		for _, r := range records {
			if r.Name == "" || r.Offset < 0 || !slices.Contains([]Role{Followed, Newcomer, Ignored}, r.Role) {
				t.Fatalf("accepted %+v", r)
			}
			for _, m := range []Mark{r.Lead, r.Head, r.Tail, r.Seen} {
				if m.Start() < 0 || m.Len < 0 || m.Len > MaxMarkLen {
					t.Fatalf("accepted %+v", m)
				}
			}
		}
		head.Saved = head.Saved.UTC()
		var encoded bytes.Buffer
		if err := encodeState(&encoded, head, pointers(records)); err != nil {
			return // a time beyond the year 9999
		}
		if _, again, err := decodeState(&encoded); err != nil || !slices.Equal(again, records) {
			t.Fatalf("%+v came back as %+v, %v", records, again, err)
		}
	})
}

func FuzzName(f *testing.F) {
	for _, name := range []string{"/a.log", "/caf\xe9.log", `"/quoted"`, "`raw`", "'c'", `C:\logs\new.log`, "\ufffd\n\x00"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		record := Record{Name: "/" + name, Path: name, Log: name}
		var text bytes.Buffer
		if err := encodeState(&text, header{}, []*Record{&record}); err != nil {
			t.Fatal(err)
		}
		if _, got, err := decodeState(&text); err != nil || got[0] != record {
			t.Fatalf("%q came back as %+v, %v", name, got, err)
		}
	})
}

func FuzzPositionFile(f *testing.F) {
	for _, text := range []string{
		`[]`, `null`, `[{"inode":1,"pos":2,"file":"/a.log"},{"inode":-3,"pos":0,"file":"C:\\b.log"}]`,
		"\ufeff[ {\"file\": \"/a\", \"inode\": \"12\", \"pos\": 5} ]\r\n", "\xff\xfe[\x00]\x00", `[{"inode":1,"pos":-1,"file":"/a"}]`,
		`[{"inode":1,"pos":2,"file":"/a"},{"inode":1,"pos":3,"file":"/a"}]`,
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		positions, err := decodePositions(text)
		if err != nil {
			return
		}
		records := takeOver(positions, nil, time.Unix(1, 0))
		for _, p := range positions {
			if !slices.ContainsFunc(records, func(r Record) bool { return r.Name == p.File && r.Inode == p.Inode.String() && r.Offset >= 0 }) {
				t.Fatalf("%+v is not among %+v", p, records)
			}
		}
		export, err := encodePositions(pointers(records))
		if err != nil {
			t.Fatal(err)
		}
		positions, err = decodePositions(export)
		if again := takeOver(positions, nil, time.Unix(1, 0)); err != nil || !slices.Equal(again, records) {
			t.Fatalf("%+v came back as %+v, %v", records, again, err)
		}
	})
}

func pointers(records []Record) (all []*Record) {
	for i := range records {
		all = append(all, &records[i])
	}
	return all
}
