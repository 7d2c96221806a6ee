package cli

import "evt/internal/outbox"

func hostValves(bool) outbox.Valves { return outbox.DefaultValves() }
