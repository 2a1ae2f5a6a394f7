package main

type hierarchyCommands struct{}
