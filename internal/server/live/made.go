package live

// bufferMade adds the events of Options.Made to the reorder buffer, and to the commit that is about to start.
func (l *Loop) bufferMade() error {
	if l.options.Made == nil {
		return nil
	}
	inputs, err := l.options.Made(l.engine)
	if err != nil || len(inputs) == 0 {
		return err
	}
	entry := &inboxEntry{Submission: Submission{Inputs: inputs}, arrival: min(l.latestWall, l.now().UnixMilli())}
	entry.packInputs()
	for _, batch := range l.bufferEvents(entry) {
		l.buffer.disk.store(batch)
	}
	return nil
}
