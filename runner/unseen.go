package runner

import "slices"

// The journal is saved before anything happens that can be seen outside the process. Where nothing
// does, a change waits for the next save: a crash in between is the same as one just before the change.

// beginsUnseen holds for a new instance of a job that does nothing before its first step.
func (e *execution) beginsUnseen() (unseen bool) {
	e.Journal.Read(func(i *Instance) { unseen = i.Attempt == 0 && len(i.Steps) == 0 })
	heard := slices.ContainsFunc(e.job.Listeners, func(l Listener) bool { return l.BeforeJob != nil })
	return unseen && !heard && e.launch.Correction == nil && e.plan.KeepsNothing()
}

// finishesUnseen holds if the job does nothing after its last step, and no step has left anything to clear away.
func (e *execution) finishesUnseen() (unseen bool) {
	e.Journal.Read(func(i *Instance) {
		unseen = !slices.ContainsFunc(i.Steps, func(r StepRecord) bool { return r.Status != Completed })
	})
	heard := slices.ContainsFunc(e.job.Listeners, func(l Listener) bool { return l.AfterJob != nil })
	return unseen && !heard && e.plan.KeepsNothing()
}

// endsUnseen holds for a chunk step that does nothing once it is sealed.
func (n *node) endsUnseen() bool {
	_, chunks := n.worker.(chunkWorker)
	_, archives := readerAs[Archiver](n)
	_, logs := readerAs[InputLog](n)
	heard := slices.ContainsFunc(n.listeners, func(l Listener) bool { return l.AfterStep != nil })
	return chunks && !archives && !logs && !heard && len(n.outputs()) == 0
}
