package main

type configCommands struct{}
