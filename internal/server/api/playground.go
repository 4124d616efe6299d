package api

import (
	"errors"
	"net/http"

	"beckon/internal/base/diag"
	"beckon/internal/server/playground"
)

// SceneSource is the body of GET /v1/scenes/{name}.
type SceneSource struct {
	Name string `json:"name"`
	// Source is the scene's own document, without the rest of its file.
	Source string `json:"source"`
	File   string `json:"file"`
}

var _ = define(Operation[None, SceneSource]{
	method: "GET", path: "/v1/scenes/{name}", scope: read, tenants: operatorOnly,
	summary: "a scene as it is written",
	work:    byHandler(getSceneSource),
})

func getSceneSource(c *call) (SceneSource, error) {
	name := c.PathValue("name")
	var names []string
	for _, scene := range c.backend.Project().Folder.Scenes {
		if scene.Name.Value == name {
			return SceneSource{name, scene.Source, scene.Name.Pos.File}, nil
		}
		names = append(names, scene.Name.Value)
	}
	return SceneSource{}, refuse(http.StatusNotFound, "no scene %.200q is in force%s", name, diag.Hint(name, names))
}

// trialRequest describes a playground.Trial.
type trialRequest struct {
	Scene    string `json:"scene" jsonschema:"YAML, as in a file of the rules folder."`
	Events   string `json:"events,omitempty" jsonschema:"JSON Lines or CSV. Without any, the scene is only checked."`
	Profiles string `json:"profiles,omitempty" jsonschema:"JSON Lines or CSV, with a user in each row."`
	Tenant   string `json:"tenant,omitempty" jsonschema:"The tenant whose events and profiles these are."`
}

var _ = define(Operation[trialRequest, playground.Result]{
	method: "POST", path: "/v1/playground", scope: read, tenants: operatorOnly,
	summary: "check a pasted scene and run it on pasted events",
	work:    byHandler(postTrial),
})

func postTrial(c *call) (playground.Result, error) {
	var trial playground.Trial
	if err := c.decode(&trial); err != nil {
		return playground.Result{}, err
	}
	if trial.Tenant != "" {
		if err := c.checkTenant(trial.Tenant); err != nil {
			return playground.Result{}, err
		}
	}
	result, err := c.playground.Run(c.Context(), c.backend.Project(), trial)
	switch {
	case errors.Is(err, playground.ErrTooLarge):
		err = refuse(http.StatusRequestEntityTooLarge, "%v", err)
	case errors.Is(err, playground.ErrBusy):
		err = refuse(http.StatusTooManyRequests, "%v", err)
	}
	return result, err
}
