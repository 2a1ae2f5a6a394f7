// Package pseudoterminal gives a simulator a serial port without hardware.
package pseudoterminal
