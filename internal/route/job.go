package route

import (
	"errors"
	"io"
	"time"

	"flumetail/internal/spool"
)

// job is one visit to a channel's spool, made without the router's lock.
type job struct {
	keeper *keeper
	store  *spool.Spool

	acks       []ack
	pieces     []*piece // to write, as records
	records    []spool.Record
	read, save bool

	loaded                     []loadedRecord
	writeErr, readErr, saveErr error
}

type loadedRecord struct {
	spool.Record
	chunk *chunk
}

func (j *job) run() {
	k := j.keeper
	if j.store == nil {
		j.store, j.writeErr = spool.Open(k.dir, k.options)
	}
	var size spool.Size
	if j.store != nil {
		j.visit()
		size = j.store.Size()
	}

	r := k.channel.router
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	k.store, k.working, k.writing = j.store, false, false
	j.finishRead(now)
	j.finishWrite(size, now)
	j.finishSave()
	if size.Bytes == 0 && k.size.Bytes > 0 {
		k.credit, k.since = 0, time.Time{}
		k.channel.log.Info("the spool is empty again")
	}
	k.setSize(size)
	k.channel.pump(now)
}

func (j *job) visit() {
	for _, a := range j.acks {
		j.store.Ack(a.record, a.events)
	}
	for weight := 0; j.read && weight < readAheadBytes; {
		var c *chunk
		record, err := j.store.Next(func(size int) []byte {
			c = newChunk(size)
			return c.rawBuffer(size)
		})
		if j.readErr = err; err != nil {
			break
		}
		j.loaded = append(j.loaded, loadedRecord{record, c})
		weight += len(record.Events.Data) + pieceWeight
	}
	if j.save {
		j.saveErr = j.store.Save()
	}
	if len(j.records) > 0 {
		j.writeErr = j.store.Append(j.records)
	}
}

func (j *job) finishRead(now time.Time) {
	if !j.read {
		return
	}
	k := j.keeper
	c := k.channel
	for _, record := range j.loaded {
		p := c.sparePieces.take()
		*p = piece{chunk: record.chunk, events: record.Events, since: record.Since, spooled: true, record: record.ID}
		p.chunk.refs++
		c.enqueue(&k.replay, p)
	}
	k.saveSoon(saveDelay) // reading passes over what is damaged or already delivered
	k.unread = !errors.Is(j.readErr, io.EOF)
	if j.readErr == nil || !k.unread {
		k.readFault.end(c.log, "the spool can be read again")
		return
	}
	k.readAt = now.Add(spoolRetry)
	c.counters.SpoolErrors.Add(1)
	k.readFault.warn(c.log, "the channel waits for a spool file that cannot be read; repair the file, or move it away to give up its events",
		"error", j.readErr)
}

func (j *job) finishWrite(size spool.Size, now time.Time) {
	if len(j.pieces) == 0 {
		return
	}
	k := j.keeper
	c := k.channel
	var written load
	for i, p := range j.pieces {
		written.add(p, 1)
		p.writing = false
		if j.writeErr == nil {
			p.spooled, p.record = true, j.records[i].ID
			c.settle(p)
		}
		c.release(p)
	}
	if j.writeErr != nil {
		k.unread = k.unread || size.Bytes > k.size.Bytes // a spool that opened late may hold records
		j.writeFailed(written, now)
		return
	}
	if k.size.Bytes == 0 {
		k.since = j.records[0].Since
		c.log.Info("events that wait for a sink are kept in the spool", "folder", k.dir)
	}
	k.unread = true
	k.setWriteErr(nil)
	if k.credit > 0 { // an outage's writes run up no debt
		k.credit -= written.bytes
	}
	k.writeBytes = min(2*k.writeBytes, maxWriteBytes)
	c.counters.EventsSpooled.Add(int64(written.events))
	k.writeFault.end(c.log, "the spool can be written again")
}

func (j *job) writeFailed(tried load, now time.Time) {
	k := j.keeper
	k.channel.counters.SpoolErrors.Add(1)
	if tried.pieces > 1 {
		k.writeBytes = max(min(k.writeBytes, tried.bytes)/2, 1) // less may still fit
		return
	}
	k.setWriteErr(j.writeErr)
	k.writeAt = now.Add(spoolRetry)
	k.writeFault.warn(k.channel.log, "events stay in memory and their sources must wait; free the spool's disk or repair its folder",
		"error", j.writeErr)
}

func (j *job) finishSave() {
	k := j.keeper
	if j.saveErr != nil {
		k.saveSoon(spoolRetry)
		k.channel.counters.SpoolErrors.Add(1)
		k.saveFault.warn(k.channel.log, "a restart would repeat events from the spool", "error", j.saveErr)
	} else if j.save {
		k.saveFault.end(k.channel.log, "the spool's progress is saved again")
	}
}
