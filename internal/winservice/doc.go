// Package winservice installs and runs a program as a Windows service.
package winservice
