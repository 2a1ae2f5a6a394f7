// Command peer is the OpenTelemetry Collector with only what a store-and-forward relay needs:
// OTLP in, a queue on bbolt, OTLP out. It is a module of its own, so that rfgate depends on none of it.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/open-telemetry/opentelemetry-collector-contrib/extension/storage/filestorage"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/provider/fileprovider"
	"go.opentelemetry.io/collector/exporter/otlphttpexporter"
	"go.opentelemetry.io/collector/otelcol"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.opentelemetry.io/collector/service/telemetry/otelconftelemetry"
)

func main() {
	receivers, receiverErr := otelcol.MakeFactoryMap(otlpreceiver.NewFactory())
	queues, queueErr := otelcol.MakeFactoryMap(filestorage.NewFactory())
	exporters, exporterErr := otelcol.MakeFactoryMap(otlphttpexporter.NewFactory())
	parts := otelcol.Factories{Receivers: receivers, Extensions: queues, Exporters: exporters, Telemetry: otelconftelemetry.NewFactory()}

	settings := otelcol.CollectorSettings{BuildInfo: component.NewDefaultBuildInfo()}
	settings.Factories = func() (otelcol.Factories, error) { return parts, errors.Join(receiverErr, queueErr, exporterErr) }
	settings.ConfigProviderSettings.ResolverSettings = confmap.ResolverSettings{DefaultScheme: "file", ProviderFactories: []confmap.ProviderFactory{fileprovider.NewFactory()}}
	if err := otelcol.NewCommand(settings).Execute(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
