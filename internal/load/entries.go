package load

// Entries returns the values of all Secrets and ConfigMaps, by NAME/KEY.
func (s *Set) Entries() map[string]string {
	all := map[string]string{}
	add := func(name string, entries map[string][]byte) {
		for key, value := range entries {
			all[name+"/"+key] = string(value)
		}
	}
	for _, o := range s.configMaps {
		add(o.Name, merge(o.Value.BinaryData, o.Value.Data))
	}
	for _, o := range s.secrets {
		add(o.Name, merge(o.Value.Data, o.Value.StringData))
	}
	return all
}
