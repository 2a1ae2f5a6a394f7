package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"go.bug.st/serial/enumerator"

	"rfgate/internal/cli"
	"rfgate/internal/probe"
)

type portsCommand struct{}

func (portsCommand) Run() error {
	ports, stable, err := probe.Ports()
	if err != nil {
		return err
	}
	if len(ports) == 0 {
		fmt.Println("There are no serial ports. Check the cable, and that the adapter's driver is installed.")
		return nil
	}
	return printPorts(os.Stdout, ports, stable)
}

func printPorts(w io.Writer, ports []*enumerator.PortDetails, stable map[string]string) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "PORT\tUSB ID\tSERIAL NUMBER\tPRODUCT\tADDRESS")
	for _, port := range ports {
		id := "-"
		if port.IsUSB {
			id = strings.ToLower(port.VID + ":" + port.PID)
		}
		fmt.Fprintf(out, "%s\t%s\t%s\t%s\tserial://%s\n", port.Name, id,
			cli.Printable(cmp.Or(port.SerialNumber, "-")), cli.Printable(cmp.Or(port.Product, "-")), cmp.Or(stable[port.Name], port.Name))
	}
	return out.Flush()
}
