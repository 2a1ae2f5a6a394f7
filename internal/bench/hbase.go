package main

import "context"

func (b *bench) hbase(context.Context) error { return nil }
