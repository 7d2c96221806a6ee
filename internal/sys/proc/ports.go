package proc

import "slices"

// All lists the processes of this machine, or those that it shows.
func All() []Member {
	all, _ := allProcesses()
	return all
}

// Family returns the processes of the job that id leads, with the daemons that its
// keeper has adopted. known is false if they cannot be seen from here.
func (id Identity) Family() (members []Member, known bool) {
	main, found := lookUp(id.Pid)
	if !found || !id.Alive() {
		return nil, false
	}
	t := NewTree(id, Native())
	if programName(main.Parent) == KeeperName {
		for _, m := range All() {
			if m.Parent == main.Parent {
				t.seen[m.Key()] = true
			}
		}
	}
	now := t.Look()
	return now.Members, !now.Partial
}

// Includes reports a process of the job that id leads.
func (id Identity) Includes(pid int) bool {
	members, _ := id.Family()
	return slices.ContainsFunc(members, func(m Member) bool { return m.Pid == pid })
}
