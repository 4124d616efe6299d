package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime/pprof"

	"github.com/spf13/cobra"
)

// profilable gives a command the hidden flag by which the benchmarks make the build's profile.
func profilable(cmd *cobra.Command) *cobra.Command {
	path := cmd.Flags().String("cpuprofile", "", "write a CPU profile to this `file`")
	cmd.Flags().Lookup("cpuprofile").Hidden = true
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *path == "" {
			return run(cmd, args)
		}
		file, err := os.Create(*path)
		if err != nil {
			return fmt.Errorf("--cpuprofile: %w", err)
		}
		err = pprof.StartCPUProfile(file)
		if err == nil {
			err = run(cmd, args)
			pprof.StopCPUProfile()
		}
		return errors.Join(err, file.Close())
	}
	return cmd
}
