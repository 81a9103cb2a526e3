package avrorpc

import "errors"

// ErrRefused means that the collector answered FAILED or UNKNOWN. The connection stays usable.
var ErrRefused = errors.New("the collector refused the batch")

// ErrMalformed means that bytes are not the Avro data that they should be.
var ErrMalformed = errors.New("malformed Avro data")
