package tailer

func (r *rig) makeFIFO(string) { r.Skip("a folder cannot hold a FIFO") }
