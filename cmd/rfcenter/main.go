// Command rfcenter receives stations' frames, and answers queries.
package main

import (
	"errors"
	"fmt"
	"net"

	"github.com/alecthomas/kong"

	"rfgate/internal/api"
	"rfgate/internal/center"
	"rfgate/internal/cli"
)

type commands struct {
	Demo           demoCommand    `cmd:"" help:"Run a center and three simulated stations, with nothing to configure."`
	Serve          serveCommand   `cmd:"" help:"Receive frames and answer queries until stopped."`
	Station        stationCommand `cmd:"" help:"Manage stations."`
	configCommands `embed:""`
	Token          tokenCommand  `cmd:"" help:"Manage the tokens of people and programs."`
	Frames         framesCommand `cmd:"" help:"Print a station's frames, oldest first."`
	Import         importCommand `cmd:"" help:"Bring in recordings, a database's rows, or a station's export."`

	Occupancy    occupancyCommand    `cmd:"" help:"Print how busy a band and its channels were."`
	Report       reportCommand       `cmd:"" help:"Print a month's occupancy, by station and named band."`
	Distribution distributionCommand `cmd:"" help:"Print how levels were distributed at each frequency."`
	Watched      watchedCommand      `cmd:"" help:"Print the history of watched frequencies."`
	Gaps         gapsCommand         `cmd:"" help:"Print what stations did not measure, or lost."`
	Positions    positionsCommand    `cmd:"" help:"Print where stations were."`
	Stations     stationsCommand     `cmd:"" help:"List the stations that have data, and their latest positions."`

	hierarchyCommands `embed:""`
	Retention         retentionCommand `cmd:"" help:"Show or set how long frames are kept."`
	Tables            tablesCommand    `cmd:"" help:"Show or set over how many tables each function's stations are spread."`
	Migrate           migrateCommand   `cmd:"" help:"Move a stopped center's embedded store into HBase."`

	serviceCommands `embed:""` //nolint:unused // it has commands only on Windows

	Version kong.VersionFlag `help:"Print the version."`
}

func main() {
	vars := kong.Vars{"data": center.DefaultDataDir(), "port": api.DefaultPort}
	cli.Main("rfcenter", "The center of a network of radio monitoring stations.", &commands{}, vars)
}

type dataFlag struct {
	Data string `default:"${data}" env:"RFCENTER_DATA" placeholder:"DIR" help:"The center's data folder (default ${data})."`
}

// centerFlags find a running center: by its folder on this host, or by URL and token.
type centerFlags struct {
	dataFlag
	URL   string `env:"RFCENTER_URL" help:"The center's URL, from another host."`
	Token string `env:"RFCENTER_TOKEN" help:"A named token. With --url it is needed; without, admin.token in the data folder serves."`
}

// call runs requests against the center, and adds the remedy if it is not there.
func (f centerFlags) call(requests func(*api.Client) error) error {
	client, err := f.client()
	if err != nil {
		return err
	}
	defer client.Close()
	err = requests(client)
	if network := (*net.OpError)(nil); errors.As(err, &network) && network.Op == "dial" {
		return fmt.Errorf("%w; is \"rfcenter serve\" running?", err)
	}
	return err
}

func (f centerFlags) client() (*api.Client, error) {
	if f.Token == "" && f.URL == "" {
		return center.LocalClient(f.Data)
	} else if f.Token == "" {
		return nil, errors.New("--url needs a token; set RFCENTER_TOKEN to one from \"rfcenter token add\"")
	}
	var err error
	if f.URL == "" {
		if f.URL, err = center.LocalURL(f.Data); err != nil {
			return nil, err
		}
	}
	address, err := api.HostPort(f.URL, api.DefaultPort)
	if err != nil {
		return nil, err
	}
	token, err := api.ParseToken(f.Token)
	return api.NewClient("https://"+address, token), err
}
