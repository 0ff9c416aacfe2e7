package acp

import (
	"context"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/pier/pier/client"
)

// This file offers the mode, the model, the thinking level and the commands.

const (
	optionMode     = "mode"
	optionModel    = "model"
	optionThinking = "thinking"
)

type tuning struct{ mode, model, thinking string }

func tuningOf(s client.Session) tuning { return tuning{s.Mode, s.Model, s.Thinking} }

var allModes = []sdk.SessionMode{
	{Id: "plan", Name: "Plan", Description: new("Reads, and changes nothing until you approve a plan")},
	{Id: "ask", Name: "Ask", Description: new("Asks before each change")},
	{Id: "auto", Name: "Auto", Description: new("Asks before what is hard to undo or leaves the machine")},
	{Id: "open", Name: "Open", Description: new("Asks nothing, and has no sandbox")},
}

func modes(current string) *sdk.SessionModeState {
	return &sdk.SessionModeState{AvailableModes: allModes, CurrentModeId: sdk.SessionModeId(current)}
}

func options(s client.Session, catalog client.Catalog) (all []sdk.SessionConfigOption) {
	type values = sdk.SessionConfigSelectOptionsUngrouped
	offer := func(id, name string, category sdk.SessionConfigOptionCategory, current string, list values) {
		chosen := sdk.SessionConfigValueId(current)
		if current == "" {
			return
		}
		if !slices.ContainsFunc(list, func(o sdk.SessionConfigSelectOption) bool { return o.Value == chosen }) {
			list = append(list, sdk.SessionConfigSelectOption{Value: chosen, Name: current})
		}
		option := sdk.NewSessionConfigOptionSelect(chosen, sdk.SessionConfigSelectOptions{Ungrouped: &list})
		option.Select.Id, option.Select.Name, option.Select.Category = sdk.SessionConfigId(id), name, &category
		all = append(all, option)
	}
	var modes, models, levels values
	for _, m := range allModes {
		modes = append(modes, sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(m.Id), Name: m.Name, Description: m.Description})
	}
	for _, m := range catalog.Models {
		models = append(models, sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(m.ID), Name: m.Name, Description: &m.ID})
	}
	for _, level := range catalog.ThinkingLevels {
		levels = append(levels, sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(level), Name: level})
	}
	offer(optionMode, "Mode", sdk.SessionConfigOptionCategoryMode, s.Mode, modes)
	offer(optionModel, "Model", sdk.SessionConfigOptionCategoryModel, s.Model, models)
	offer(optionThinking, "Thinking", sdk.SessionConfigOptionCategoryThoughtLevel, s.Thinking, levels)
	return all
}

func commands(catalog client.Catalog) sdk.SessionUpdate {
	anyText := &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: "text"}}
	all := []sdk.AvailableCommand{
		{Name: "pier:" + commandResume, Description: "Go on with a parked queue"},
		{Name: "pier:" + commandSkip, Description: "Go on with the next row, without the run that was cut or the check that failed"},
		{Name: "pier:" + commandSteer, Description: "Join the run under way, before the model's next step", Input: anyText},
	}
	for _, c := range catalog.Commands {
		all = append(all, sdk.AvailableCommand{Name: c.Name, Description: c.Description, Input: anyText})
	}
	return sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: all}}
}

// readCatalog keeps the one that it has if pi cannot be asked: the session can be read all the same, and a prompt will name the cause.
func (s *session) readCatalog(ctx context.Context) {
	if catalog, err := fetch(ctx, s.Server, func(c *client.Client) (client.Catalog, error) { return c.Catalog(ctx, s.id) }); err == nil {
		s.catalog = catalog
	}
}

// showTuning tells of changes, whoever made them.
func (s *session) showTuning(ctx context.Context) {
	before, now := s.shown.tuning, tuningOf(s.state)
	if now == before {
		return
	}
	s.shown.tuning = now
	if now.model != before.model { // each model has its own levels
		s.readCatalog(ctx)
		s.send(commands(s.catalog))
	}
	if now.mode != before.mode {
		s.send(sdk.SessionUpdate{CurrentModeUpdate: &sdk.SessionCurrentModeUpdate{CurrentModeId: sdk.SessionModeId(now.mode)}})
	}
	s.send(sdk.SessionUpdate{ConfigOptionUpdate: &sdk.SessionConfigOptionUpdate{ConfigOptions: options(s.state, s.catalog)}})
}

func (a *agent) setMode(ctx context.Context, r sdk.SetSessionModeRequest) (sdk.SetSessionModeResponse, error) {
	_, err := a.tune(ctx, r.SessionId, optionMode, string(r.ModeId))
	return sdk.SetSessionModeResponse{}, err
}

func (a *agent) setOption(ctx context.Context, r sdk.SetSessionConfigOptionRequest) (sdk.SetSessionConfigOptionResponse, error) {
	if r.ValueId == nil {
		return sdk.SetSessionConfigOptionResponse{}, invalid("each of pier's options takes one of its values")
	}
	all, err := a.tune(ctx, r.ValueId.SessionId, string(r.ValueId.ConfigId), string(r.ValueId.Value))
	return sdk.SetSessionConfigOptionResponse{ConfigOptions: all}, err
}

func (a *agent) tune(ctx context.Context, id sdk.SessionId, option, value string) ([]sdk.SessionConfigOption, error) {
	s, err := a.session(id)
	if err != nil {
		return nil, err
	}
	patch, known := map[string]client.SessionPatch{optionMode: {Mode: &value}, optionModel: {Model: &value}, optionThinking: {Thinking: &value}}[option]
	if !known || value == "" {
		return nil, invalid("the options are %s, %s and %s, and each needs a value", optionMode, optionModel, optionThinking)
	}
	now, err := fetch(ctx, s.Server, func(c *client.Client) (client.Session, error) { return c.Update(ctx, s.id, patch) })
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state.Mode, s.state.Model, s.state.Thinking = now.Mode, now.Model, now.Thinking
	s.showTuning(ctx)
	return options(s.state, s.catalog), nil
}
