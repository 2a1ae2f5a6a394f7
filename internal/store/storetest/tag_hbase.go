//go:build hbase

package storetest

// WithHBase says whether the tests were built to use a real HBase.
const WithHBase = true
