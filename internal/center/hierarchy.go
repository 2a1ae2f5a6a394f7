package center

func (c *Center) hierarchyHandlers() map[string]handler { return nil }
