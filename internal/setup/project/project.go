// Package project loads what a user wrote (the config, the rules folder and the
// lookup files) and checks it whole, naming every mistake at once.
package project

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"beckon/functions"
	"beckon/internal/base/diag"
	"beckon/internal/core/lookup"
	"beckon/internal/model/config"
	"beckon/internal/model/rulefile"
	"beckon/internal/send/message"
	"beckon/internal/send/routing"
	"beckon/rules"
)

// The files that are read, if they exist, when no others are named.
const (
	DefaultConfig = "beckon.yaml"
	DefaultRules  = "rules.d"
)

// Files says where a project is.
type Files struct {
	// Config and Rules must exist if they are named.
	Config, Rules string
	Functions     map[string]functions.Func
	// DateOrder, if set, overrides the config's.
	DateOrder string
	// Unused names the config's sections whose servers the command will not
	// contact, so that an analyst needs none of their secrets.
	Unused []string
	// TestLookups lets scenes call, with a warning, a lookup that only tests
	// give. Such a project can be checked and tested, but not run.
	TestLookups bool
}

// Project is one reading of the files. It is immutable.
type Project struct {
	Files    Files
	Settings config.Config
	Library  *functions.Library
	Folder   rulefile.Folder
	Scenes   *rules.Set
	Messages *message.Set
	Routes   routing.Table
	Tables   map[string]*lookup.Table

	configured bool // by a file
}

// LoadSettings reads only the config. The project has no rules and no lookups.
func LoadSettings(files Files) (*Project, diag.List) {
	p := &Project{Files: files, Settings: config.Default()}
	var problems diag.List
	p.configured = files.Config != "" || exists(p.ConfigPath())
	if p.configured {
		p.Settings, problems = config.Load(p.ConfigPath(), os.LookupEnv, files.Unused...)
	}
	p.Settings.Stream.DateOrder = cmp.Or(files.DateOrder, p.Settings.Stream.DateOrder)
	return p, problems
}

// Load reads a project. It may be used only if the problems are no more than
// warnings.
func Load(files Files) (*Project, diag.List) {
	p, problems := LoadSettings(files)
	if files.TestLookups {
		problems = append(problems, p.declareTestLookups()...)
	}
	var err error
	p.Library, err = functions.NewLibrary(functions.Settings{
		Timezone: p.Settings.Timezone, DateOrder: p.Settings.Stream.DateOrder, Events: p.Settings.Events, Lookups: p.Settings.Lookups,
	}, files.Functions)
	if err != nil {
		problems.Add(diag.Pos{File: p.ConfigPath()}, "%v", err)
		return nil, problems
	}
	problems = append(problems, p.readRules(files.Rules == "")...)
	return p, append(problems, p.loadTables(nil)...)
}

// Reload reads the rules again, and the lookup files that have changed, except for the
// lookups named in keep. Of the config it takes only what can change while running.
func (p *Project) Reload(keep ...string) (*Project, diag.List) {
	next := &Project{Files: p.Files, Settings: p.Settings, Library: p.Library, Tables: p.Tables}
	var problems diag.List
	// A config file that has been deleted is reported, and not taken for an empty policy.
	next.configured = p.configured || exists(p.ConfigPath())
	if next.configured {
		problems = next.reloadConfig()
	}
	optional := p.Files.Rules == "" && p.Folder.Rules() == 0
	problems = append(problems, next.readRules(optional)...)
	return next, append(problems, next.loadTables(keep)...)
}

// reloadConfig takes the policy, the alerts and the providers' conditions and limits, and warns of other changes.
func (p *Project) reloadConfig() diag.List {
	edited, problems := config.Load(p.ConfigPath(), os.LookupEnv, p.Files.Unused...)
	p.Settings.Policy = edited.Policy
	problems = append(problems, p.takeAlerts(edited)...)
	p.Settings.Providers = slices.Clone(p.Settings.Providers)
	for i := range p.Settings.Providers {
		kept := &p.Settings.Providers[i]
		at := slices.IndexFunc(edited.Providers, func(e config.Provider) bool { return e.Name == kept.Name })
		if at >= 0 {
			kept.When = edited.Providers[at].When
			kept.Limits = edited.Providers[at].Limits
			kept.Scoped = edited.Providers[at].Scoped
			kept.Concurrency = edited.Providers[at].Concurrency
		}
	}
	// The HTTP server reloads tokens, public keys and hosts by itself, so they need no restart.
	edited.Access.Tokens = p.Settings.Access.Tokens
	edited.Access.PublicKeys = p.Settings.Access.PublicKeys
	edited.Access.Hosts = p.Settings.Access.Hosts
	changed := config.Changed(p.Settings, edited)
	if changed != nil && problems.Err() == nil {
		problems.Warn(diag.Pos{File: p.ConfigPath()}, "the changes to %s take effect only after a restart", strings.Join(changed, ", "))
	}
	return problems
}

// readRules reads and compiles the rules folder. An optional folder need not exist.
func (p *Project) readRules(optional bool) (problems diag.List) {
	if !optional || exists(p.RulesPath()) {
		p.Folder, problems = rulefile.Load(p.RulesPath())
	}
	// After a mistake, an alert's scene might seem missing only because it could not be read.
	if problems.Err() == nil && !slices.Contains(p.Files.Unused, "alerts") {
		problems = append(problems, p.checkAlerts()...)
	}
	return slices.Concat(problems, p.compileMessages(), p.compileRoutes(), p.compileScenes())
}

func (p *Project) compileMessages() (problems diag.List) {
	p.Messages, problems = message.Compile(p.Folder.Messages, p.Folder.Scenes, p.Library, p.MessageSettings())
	return problems
}

func (p *Project) compileScenes() (problems diag.List) {
	p.Scenes, problems = rules.Compile(p.Folder, p.Library, p.SceneSettings())
	return problems
}

// ConfigPath is the config file, which may not exist.
func (p *Project) ConfigPath() string { return cmp.Or(p.Files.Config, DefaultConfig) }

// RulesPath is the rules folder, which may not exist.
func (p *Project) RulesPath() string { return cmp.Or(p.Files.Rules, DefaultRules) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// SceneSettings are the settings that scenes depend on.
func (p *Project) SceneSettings() rules.Settings {
	s := &p.Settings
	return rules.Settings{Timezone: s.Timezone, Stream: s.Stream, Events: s.Events, Holdout: s.Policy.HoldoutShare()}
}
