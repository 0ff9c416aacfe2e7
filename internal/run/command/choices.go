package command

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/pi"
)

// ChoiceError means that a name was not exactly one of the choices. pier never
// guesses: nobody may be there to see a wrong guess.
type ChoiceError struct {
	What, Given string
	Choices     []string
}

func (e *ChoiceError) Error() string {
	const most = 40
	choices := strings.Join(e.Choices[:min(most, len(e.Choices))], ", ")
	switch more := len(e.Choices) - most; {
	case len(e.Choices) == 0:
		return fmt.Sprintf("pi has no %s to choose; log in with `pier pi`, then /login", e.What)
	case more > 0:
		choices += fmt.Sprintf(" and %d more", more)
	}
	if e.Given == "" {
		return fmt.Sprintf("name a %s: %s", e.What, choices)
	}
	return fmt.Sprintf("%q is not exactly one %s; choose from %s", e.Given, e.What, choices)
}

func ask[T any](ctx context.Context, p *pi.Process, command string) (answer T, err error) {
	data, err := p.Call(ctx, command, nil)
	if err != nil {
		return answer, err
	}
	err = json.Unmarshal(data, &answer)
	return answer, err
}

// Models lists the models that pi has credentials for.
func Models(ctx context.Context, p *pi.Process) ([]client.Model, error) {
	answer, err := ask[struct {
		Models []struct {
			client.Model
			Provider string
		}
	}](ctx, p, "get_available_models")
	models := make([]client.Model, len(answer.Models))
	for i, m := range answer.Models {
		models[i] = m.Model
		models[i].ID = m.Provider + "/" + m.ID
	}
	return models, err
}

// thinkingLevels lists the levels of pi's present model.
func thinkingLevels(ctx context.Context, p *pi.Process) ([]string, error) {
	answer, err := ask[struct{ Levels []string }](ctx, p, "get_available_thinking_levels")
	return answer.Levels, err
}

// piCommands lists the user's extension commands, templates and skills.
func piCommands(ctx context.Context, p *pi.Process) ([]client.Command, error) {
	answer, err := ask[struct{ Commands []client.Command }](ctx, p, "get_commands")
	return slices.DeleteFunc(answer.Commands, func(c client.Command) bool { return pi.IsBridgeCommand(c.Name) }), err
}

// SetModel switches to the model named provider/id, or by an id that only one
// provider has.
func SetModel(ctx context.Context, p *pi.Process, name string) error {
	models, err := Models(ctx, p)
	if err != nil {
		return err
	}
	chosen, err := chooseModel(models, name)
	if err != nil {
		return err
	}
	provider, id, _ := strings.Cut(chosen, "/")
	_, err = p.Call(ctx, "set_model", map[string]any{"provider": provider, "modelId": id})
	return err
}

func chooseModel(models []client.Model, name string) (string, error) {
	var all, sameID, similar []string
	for _, m := range models {
		_, id, _ := strings.Cut(m.ID, "/")
		switch {
		case strings.EqualFold(m.ID, name):
			return m.ID, nil
		case strings.EqualFold(id, name):
			sameID = append(sameID, m.ID)
		case strings.Contains(strings.ToLower(m.ID), strings.ToLower(name)):
			similar = append(similar, m.ID)
		default:
			all = append(all, m.ID)
		}
	}
	if len(sameID) == 1 {
		return sameID[0], nil
	}
	return "", &ChoiceError{What: "model", Given: name, Choices: slices.Concat(sameID, similar, all)}
}

// SetThinking sets a level that the present model has. pi itself would accept
// any word, as "off".
func SetThinking(ctx context.Context, p *pi.Process, level string) error {
	levels, err := thinkingLevels(ctx, p)
	if err != nil {
		return err
	}
	if !slices.Contains(levels, strings.ToLower(level)) {
		return &ChoiceError{What: "thinking level", Given: level, Choices: levels}
	}
	_, err = p.Call(ctx, "set_thinking_level", map[string]any{"level": strings.ToLower(level)})
	return err
}

// Choose sets the model and the thinking level, unless either is empty, and
// returns pi's state after that.
func Choose(ctx context.Context, p *pi.Process, model, thinking string) (state pi.State, err error) {
	if model != "" {
		err = SetModel(ctx, p, model)
	}
	if thinking != "" && err == nil {
		err = SetThinking(ctx, p, thinking)
	}
	if err != nil {
		return state, err
	}
	return p.State(ctx)
}

// Offered lists what a row can choose or start with.
func Offered(ctx context.Context, p *pi.Process) (client.Catalog, error) {
	models, modelsErr := Models(ctx, p)
	levels, levelsErr := thinkingLevels(ctx, p)
	commands, commandsErr := piCommands(ctx, p)
	state, stateErr := p.State(ctx)
	offered := client.Catalog{Models: models, ThinkingLevels: levels, Commands: append(catalog(), commands...), Model: state.Model, Thinking: state.Thinking}
	return offered, cmp.Or(modelsErr, levelsErr, commandsErr, stateErr)
}
