package config

// Interceptor is one step in a source's chain.
type Interceptor struct {
	Name     string
	Settings InterceptorSettings
}

// InterceptorSettings is one of *Timestamp, *Host, *Static, *RegexFilter,
// *RegexExtractor, *SearchReplace, *RemoveHeader and *UUID.
type InterceptorSettings interface {
	// Type returns the short name of the type, as in "regex_filter".
	Type() string
	interceptor()
}

// Timestamp sets a header to the time in milliseconds.
type Timestamp struct {
	HeaderName       string `key:"headerName" default:"timestamp"`
	PreserveExisting bool   `key:"preserveExisting"`
}

// Host sets a header to the host's address or name.
type Host struct {
	HostHeader       string `key:"hostHeader" default:"host"`
	UseIP            bool   `key:"useIP" default:"true"`
	PreserveExisting bool   `key:"preserveExisting"`
}

// Static sets a header to a fixed value.
type Static struct {
	Key              string `key:"key" default:"key"`
	Value            string `key:"value" default:"value"`
	PreserveExisting bool   `key:"preserveExisting" default:"true"`
}

// RegexFilter keeps, or drops, the events in which Regex is found.
type RegexFilter struct {
	Regex         Regex `key:"regex" default:".*"`
	ExcludeEvents bool  `key:"excludeEvents"`
}

// RegexExtractor sets headers from the groups of the first match.
type RegexExtractor struct {
	Regex Regex `key:"regex" required:"true"`
	// Serializers has one entry for each group, from group 1.
	Serializers []Extraction
}

// Extraction says what becomes of one group of a RegexExtractor.
type Extraction struct {
	Header string `key:"name" required:"true"`
	// DatePattern is a Joda-Time pattern by which the text becomes epoch milliseconds.
	// If it is empty, the text is copied.
	DatePattern string
}

// SearchReplace replaces every match in the body.
type SearchReplace struct {
	SearchPattern Regex   `key:"searchPattern" required:"true"`
	ReplaceString string  `key:"replaceString"`
	Charset       Charset `key:"charset" default:"UTF-8"`
}

// RemoveHeader removes the headers that any of its fields selects.
type RemoveHeader struct {
	// Names holds withName and the entries of fromList.
	Names []string
	// Matching must match a whole name.
	Matching Regex `key:"matching"`
}

// UUID sets a header to a random UUID.
type UUID struct {
	HeaderName       string `key:"headerName" default:"id"`
	PreserveExisting bool   `key:"preserveExisting" default:"true"`
	Prefix           string `key:"prefix"`
}

// Type implements InterceptorSettings.
func (*Timestamp) Type() string { return "timestamp" }

// Type implements InterceptorSettings.
func (*Host) Type() string { return "host" }

// Type implements InterceptorSettings.
func (*Static) Type() string { return "static" }

// Type implements InterceptorSettings.
func (*RegexFilter) Type() string { return "regex_filter" }

// Type implements InterceptorSettings.
func (*RegexExtractor) Type() string { return "regex_extractor" }

// Type implements InterceptorSettings.
func (*SearchReplace) Type() string { return "search_replace" }

// Type implements InterceptorSettings.
func (*RemoveHeader) Type() string { return "remove_header" }

// Type implements InterceptorSettings.
func (*UUID) Type() string { return "uuid" }

func (*Timestamp) interceptor()      {}
func (*Host) interceptor()           {}
func (*Static) interceptor()         {}
func (*RegexFilter) interceptor()    {}
func (*RegexExtractor) interceptor() {}
func (*SearchReplace) interceptor()  {}
func (*RemoveHeader) interceptor()   {}
func (*UUID) interceptor()           {}
