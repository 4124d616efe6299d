package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"beckon/internal/model/config"
	"beckon/internal/server/api"
	"beckon/internal/server/node"
)

// defaultAddress is where run listens, and so where the other commands look.
const defaultAddress = "127.0.0.1:8080"

func runCommand(env Environment) *cobra.Command {
	cmd := &cobra.Command{
		Use: "run", Short: "Run the scenes on live events", Args: cobra.NoArgs,
		Long: "Run the scenes on live events, from HTTP and the config's Kafka sources.\n" +
			"With no sink in the config, reach events go to standard output.\n" +
			"Scenes and lookup files are reloaded when they are saved, and on SIGHUP.",
	}
	files := projectFlags(cmd, env)
	data := cmd.Flags().String("data", node.DefaultData, "the data `folder`")
	address := cmd.Flags().String("listen", defaultAddress, "the `host:port` to serve HTTP on; port 0 picks a free one")
	allowOpen := cmd.Flags().Bool("allow-open", false, "listen beyond loopback even without tokens, letting in anyone who reaches it")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// This comes first, since an unhandled SIGHUP ends the process.
		hangups := make(chan os.Signal, 1)
		signal.Notify(hangups, syscall.SIGHUP)
		defer signal.Stop(hangups)
		p, err := load(cmd, *files)
		if err != nil {
			return err
		}
		listener, err := listen(*address, p.Settings.Access, *allowOpen)
		if err != nil {
			return err
		}
		n, err := api.Open(cmd.Context(), node.Options{Project: p, Data: *data, Sinks: env.Sinks, Stdout: env.Stdout, Watch: true, Address: listener.URL()})
		if err != nil {
			return errors.Join(err, listener.Close())
		}
		if len(p.Folder.Scenes) == 0 {
			slog.Warn("there are no scenes yet; save one in the rules folder, or try `beckon init`", "folder", p.RulesPath())
		}
		scheme, _, _ := strings.Cut(listener.URL(), ":")
		cmd.PrintErrf("Beckon is listening on %s://%s\n", scheme, listener.Addr())
		return errors.Join(serveWithHangups(cmd.Context(), n, listener, hangups), n.Close())
	}
	return profilable(cmd)
}

func listen(address string, access config.Access, allowOpen bool) (*api.Guarded, error) {
	listener, err := api.Listen(address)
	if err != nil {
		return nil, err
	}
	guarded, err := api.Guard(listener, access, allowOpen)
	if errors.Is(err, api.ErrExposed) {
		err = fmt.Errorf("%w, or pass --allow-open if something else keeps strangers out", err)
	}
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return guarded, nil
}

func serveWithHangups(ctx context.Context, n api.Backend, listener net.Listener, hangups <-chan os.Signal) error {
	served := make(chan error, 1)
	go func() { served <- api.Serve(ctx, n, listener) }()
	for {
		select {
		case <-hangups:
			_ = n.Reload(ctx) // it logs its mistakes, and the status shows them
		case err := <-served:
			return err
		}
	}
}
