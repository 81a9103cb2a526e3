package route

import (
	"errors"
	"log/slog"
	"time"

	"flumetail/avrorpc"
	"flumetail/internal/metrics"
	"flumetail/internal/sink"
)

// A near collector is fastest with about a mebibyte in flight. A far one also
// needs what fits on the way: flightRate times its round trip.
const (
	minFlightBytes, maxFlightBytes = 1 << 20, 16 << 20
	flightRate                     = 256 << 20 // bytes per second
	maxFlightCalls                 = 64
)

// member is a sink, with what the router has learnt about it.
type member struct {
	sink     sink.Sink
	channel  *channel
	group    *group
	log      *slog.Logger
	counters *metrics.Sink

	calls, bytes int // in flight
	// roundTrip is the shortest call since the last failure. A mean would include
	// the queueing that a deep window causes, and so deepen it further.
	roundTrip   time.Duration
	sizer       sizer
	toldCeiling bool

	// Calls in flight fail together. The first to do so starts a new epoch, and only it counts.
	epoch       int
	failures    int  // in a row, probes included
	failedCalls int  // in a row
	down        bool // it has failed more than once, and not answered since
	unreachable bool // its last failure was no refusal
	resting     bool
	restTimer   *time.Timer
	penaltyEnd  time.Time
	outage      fault
}

func (m *member) hasRoom() bool {
	if m.calls == 0 {
		return true
	}
	window := min(minFlightBytes+m.roundTrip.Seconds()*flightRate, maxFlightBytes)
	// The next call is likely to be as large as the mean of those in flight.
	return m.failures == 0 && m.calls < maxFlightCalls && m.bytes+m.bytes/m.calls/2 < int(window)
}

func (m *member) start(k *call) {
	m.calls, m.bytes = m.calls+1, m.bytes+k.bytes
	m.counters.CallsInFlight.Store(int64(m.calls))
	m.counters.EventsSent.Add(int64(k.events))
	m.sink.Send(k.spans, k.done)
}

func (m *member) finish(k *call, err error, now time.Time) {
	m.calls, m.bytes = m.calls-1, m.bytes-k.bytes
	m.counters.CallsInFlight.Store(int64(m.calls))
	if err == nil {
		m.acked(k, now)
	} else {
		m.failed(k, err, now)
	}
	m.counters.BatchLimit.Store(int64(m.sizer.limit))
}

func (m *member) acked(k *call, now time.Time) {
	latency := now.Sub(k.started)
	if m.roundTrip == 0 || latency < m.roundTrip {
		m.roundTrip = max(latency, 1)
	}
	m.sizer.acked(k.events, now)
	if m.failures > 0 {
		m.failures, m.failedCalls, m.penaltyEnd = 0, 0, time.Time{}
		m.answered()
		m.outage.end(m.log, "delivery has resumed")
	}

	m.counters.Latency.Observe(latency)
	m.counters.EventsAcked.Add(int64(k.events))
	m.counters.BytesAcked.Add(int64(k.bytes))
	m.counters.LastAckUnixNano.Store(now.UnixNano())
	if k.events == m.sizer.batchSize {
		m.counters.CallsFull.Add(1)
	} else {
		m.counters.CallsShort.Add(1)
	}
}

func (m *member) answered() {
	m.down, m.unreachable = false, false
	m.counters.Failing.Store(false)
}

func (m *member) failed(k *call, err error, now time.Time) {
	m.counters.Failures.Add(sink.Reason(err))
	if errors.Is(err, avrorpc.ErrRefused) {
		if m.sizer.refused(k.events, now) && !m.toldCeiling {
			m.toldCeiling = true
			m.log.Warn("the collector refuses large batches, so smaller ones are sent; "+
				"raise transactionCapacity on its channel, or lower batch-size here",
				"refused", k.events, "accepted", m.sizer.ceiling, "batch-size", m.sizer.batchSize)
		}
		if k.events > 1 {
			return
		}
	}
	if k.epoch == m.epoch {
		m.failedCalls++
		m.penaltyEnd = now.Add(m.group.penalty(m.failedCalls))
		m.rest(err, now)
	}
}

// rest keeps calls from the sink for a while.
func (m *member) rest(err error, now time.Time) {
	m.epoch++
	m.failures++
	m.resting, m.down, m.roundTrip = true, m.failures > 1, 0
	m.unreachable = !errors.Is(err, avrorpc.ErrRefused)

	message := err.Error()
	if !m.unreachable {
		message += ", even of one event: its channel is probably full, or the event too large for it"
	}
	m.counters.Failing.Store(true)
	m.counters.LastFailure.Store(&metrics.Failure{At: now, Message: message})
	m.outage.warn(m.log, "cannot deliver; the events are kept and tried again", "error", message)

	m.stopTimer()
	epoch := m.epoch
	m.restTimer = time.AfterFunc(restTime(m.failures), func() { m.inEpoch(epoch, m.wake) })
}

func (m *member) stopTimer() {
	if m.restTimer != nil {
		m.restTimer.Stop()
	}
}

// wake ends a rest. Where other sinks could take the events, an empty call goes
// first, so that no lane waits out a timeout on a collector that is still gone.
func (m *member) wake(time.Time) {
	if !m.unreachable || len(m.channel.members) == 1 {
		m.resting = false
		return
	}
	epoch := m.epoch
	m.sink.Send(nil, func(err error) {
		m.inEpoch(epoch, func(now time.Time) {
			if err == nil || errors.Is(err, avrorpc.ErrRefused) {
				m.resting = false
				m.answered()
			} else {
				m.counters.Failures.Add(sink.Reason(err))
				m.rest(err, now)
			}
		})
	})
}

// inEpoch makes a change under the lock, unless a failure or shutdown has overtaken it.
func (m *member) inEpoch(epoch int, change func(now time.Time)) {
	r := m.channel.router
	r.mu.Lock()
	defer r.mu.Unlock()
	if epoch == m.epoch && r.phase < stopping {
		now := time.Now()
		change(now)
		m.channel.pump(now)
	}
}
