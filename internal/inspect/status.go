// Package inspect tells an operator what an agent does or would do. It changes no state.
package inspect

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"time"

	"flumetail/internal/source"
)

// statusFiles is how many files of one source the table shows.
const statusFiles = 50

// Status is the state of an agent, running or stopped.
type Status struct {
	Agent    string `json:"agent"`
	Config   string `json:"config"`
	StateDir string `json:"stateDir"`
	// Process is nil for a stopped agent.
	Process  *Process        `json:"process"`
	Sources  []SourceStatus  `json:"sources"`
	Channels []ChannelStatus `json:"channels"`
	Sinks    []SinkStatus    `json:"sinks"`
}

// Process describes a running agent.
type Process struct {
	PID     int       `json:"pid"`
	Version string    `json:"version"`
	Started time.Time `json:"started"`
	// ReloadError says why the configuration on disk is not the one that runs.
	ReloadError string `json:"reloadError,omitempty"`
}

// SourceStatus is the progress of a source. Counts are since the agent started.
type SourceStatus struct {
	Name         string        `json:"name"`
	Type         string        `json:"type"`
	State        string        `json:"state"`
	EventsRead   int64         `json:"eventsRead"`
	EventsSafe   int64         `json:"eventsSafe"`
	LostBytes    int64         `json:"lostBytes"`
	BacklogBytes int64         `json:"backlogBytes"`
	Files        []source.File `json:"files,omitempty"`
	// Failures counts failed reads and refused requests, by reason.
	Failures map[string]int64 `json:"failures,omitempty"`
	// Problem is what needs an operator's attention.
	Problem string `json:"problem,omitempty"`
}

// SetFiles sets Files and BacklogBytes.
func (s *SourceStatus) SetFiles(files []source.File) {
	s.Files, s.BacklogBytes = files, backlog(files...)
}

// ChannelStatus is what waits in a channel.
type ChannelStatus struct {
	Name         string `json:"name"`
	QueuedEvents int64  `json:"queuedEvents"`
	SpoolEvents  int64  `json:"spoolEvents"`
	SpoolBytes   int64  `json:"spoolBytes"`
	SpoolDir     string `json:"spoolDir"`
	Problem      string `json:"problem,omitempty"`
}

// SinkStatus is the health of a sink. State is "ok", "failing", "idle" or "stopped".
type SinkStatus struct {
	Name               string    `json:"name"`
	Target             string    `json:"target"`
	State              string    `json:"state"`
	EventsAcknowledged int64     `json:"eventsAcknowledged"`
	LastAcknowledged   time.Time `json:"lastAcknowledged,omitzero"`
	LastError          string    `json:"lastError,omitempty"`
	LastErrorAt        time.Time `json:"lastErrorAt,omitzero"`
}

// WriteText writes the status as tables.
func (s *Status) WriteText(w io.Writer) error {
	var p page
	if s.Process == nil {
		p.line("Agent:\t%s, not running; this is what its state files say", s.Agent)
	} else {
		p.line("Agent:\t%s, running (flumetail %s, pid %s, started %s)", s.Agent, s.Process.Version, number(s.Process.PID), ago(s.Process.Started))
	}
	p.line("Configuration:\t%s\nState folder:\t%s", s.Config, s.StateDir)
	if len(s.Sources) == 0 {
		p.line("\nIt is still opening its sources; ask again shortly.")
		return p.writeTo(w)
	}
	p.line("\nSOURCE\tTYPE\tSTATE\tEVENTS READ\tSAFE\tBACKLOG")
	for _, src := range s.Sources {
		p.line("%s\t%s\t%s\t%s\t%s\t%s", src.Name, src.Type, src.State, s.live(src.EventsRead), s.live(src.EventsSafe), Size(src.BacklogBytes))
	}
	p.line("\nCHANNEL\tEVENTS IN MEMORY\tIN THE SPOOL")
	for _, c := range s.Channels {
		spooled := "0"
		if c.SpoolBytes > 0 {
			spooled = count(c.SpoolEvents, "event") + ", " + Size(c.SpoolBytes) + ", in " + c.SpoolDir
		}
		p.line("%s\t%s\t%s", c.Name, s.live(c.QueuedEvents), spooled)
	}
	p.line("\nSINK\tTARGET\tSTATE\tACKNOWLEDGED\tLAST ERROR")
	for _, k := range s.Sinks {
		acknowledged, lastError := s.live(k.EventsAcknowledged), ""
		if !k.LastAcknowledged.IsZero() {
			acknowledged += ", last " + ago(k.LastAcknowledged)
		}
		if k.LastError != "" {
			lastError = ago(k.LastErrorAt) + ": " + k.LastError
		}
		p.line("%s\t%s\t%s\t%s\t%s", k.Name, k.Target, k.State, acknowledged, cmp.Or(lastError, "-"))
	}
	for _, src := range s.Sources {
		if len(src.Files) > 0 {
			p.line("\nFiles of %s", src.Name)
			p.files(src.Files, "ACKNOWLEDGED", statusFiles)
		}
	}
	p.list("Problems", s.problems())
	return p.writeTo(w)
}

func (s *Status) problems() (problems []string) {
	if s.Process != nil && s.Process.ReloadError != "" {
		problems = append(problems, "The last reload failed, so an older configuration is running:\n"+s.Process.ReloadError)
	}
	for _, src := range s.Sources {
		if src.Problem != "" {
			problems = append(problems, "source "+src.Name+": "+src.Problem)
		}
		for _, reason := range slices.Sorted(maps.Keys(src.Failures)) {
			problems = append(problems, "source "+src.Name+": "+count(src.Failures[reason], "failure")+" ("+reason+") since the start; the agent's log says why")
		}
		if src.LostBytes > 0 {
			problems = append(problems, "source "+src.Name+": "+Size(src.LostBytes)+" lost; the agent's log names the files")
		}
	}
	for _, c := range s.Channels {
		if c.Problem != "" {
			problems = append(problems, "channel "+c.Name+": "+c.Problem)
		}
	}
	return problems
}

// live writes a count that only a running agent has.
func (s *Status) live(n int64) string {
	if s.Process == nil {
		return "-"
	}
	return number(n)
}

func ago(t time.Time) string { return max(0, time.Since(t)).Round(time.Second).String() + " ago" }
